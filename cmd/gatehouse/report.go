package main

import (
	"github.com/urfave/cli/v2"

	"gatehouse/cmd/internal/project"
	"gatehouse/cmd/internal/serve"
	"gatehouse/cmd/internal/verdicts"
	"gatehouse/gate"
)

func reportCommand() *cli.Command {
	return &cli.Command{
		Name: "report", ArgsUsage: "[VERDICT.json]",
		Usage: "write a verdict as one self-contained HTML page, with JSON and CSV beside it",
		Description: `With no file it judges the stored runs of this commit. It exits 0 once the page is written.

   gatehouse report verdict.json --out report.html
   gatehouse report --site public
   gatehouse report weekly`,
		Flags: projectFlags([]cli.Flag{
			&cli.StringFlag{Name: "out", Value: "report.html", Usage: "the `FILE` to write"},
			&cli.StringFlag{Name: "site", Usage: "write the explorer of the whole warehouse instead, as static files in this `DIR`"},
		}, placeFlags()),
		Subcommands: []*cli.Command{weeklyCommand()},
		Action: inProject(0, 1, func(c *cli.Context, p *project.Project) (err error) {
			if c.IsSet("site") {
				if c.Args().Present() || c.IsSet("out") || c.String("site") == "" {
					return usageError(c, "--site takes a folder, and neither a verdict nor --out: it shows the whole warehouse")
				}
				return serve.WriteSite(c.Context, p, c.String("site"))
			}
			var v *gate.Verdict
			if c.Args().Present() {
				v, err = verdicts.Read(p, c.Args().First())
			} else if v, err = verdicts.Gate(c.Context, p, nil, false); err == nil {
				verdicts.Illustrate(c.Context, p, v)
			}
			if err != nil {
				return err
			}
			return verdicts.WriteFiles(p, v, verdicts.Files{HTML: c.String("out")})
		}),
	}
}

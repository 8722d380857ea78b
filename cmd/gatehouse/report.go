package main

import (
	"github.com/urfave/cli/v2"

	"gatehouse/cmd/internal/jobs"
	"gatehouse/gate"
)

func reportCommand() *cli.Command {
	return &cli.Command{
		Name: "report", ArgsUsage: "[VERDICT.json]",
		Usage: "write a verdict as one self-contained HTML page, with JSON and CSV beside it",
		Description: `With no file it judges the stored runs of this commit. It exits 0 once the page is written.

   gatehouse report verdict.json --out report.html
   gatehouse report weekly`,
		Flags:       projectFlags([]cli.Flag{&cli.StringFlag{Name: "out", Value: "report.html", Usage: "the `FILE` to write"}}, placeFlags()),
		Subcommands: []*cli.Command{weeklyCommand()},
		Action: inProject(0, 1, func(c *cli.Context, p *jobs.Project) (err error) {
			var v *gate.Verdict
			if c.Args().Present() {
				v, err = p.ReadVerdict(c.Args().First())
			} else if v, err = p.Gate(c.Context, nil, false); err == nil {
				p.Illustrate(c.Context, v)
			}
			if err != nil {
				return err
			}
			return p.WriteFiles(v, jobs.Files{HTML: c.String("out")})
		}),
	}
}

package main

import (
	"github.com/urfave/cli/v2"

	"gatehouse/cmd/internal/ingest"
	"gatehouse/cmd/internal/project"
	"gatehouse/cmd/internal/verdicts"
)

func compareCommand() *cli.Command {
	return &cli.Command{
		Name: "compare", ArgsUsage: "OLD NEW",
		Usage: "compare two files, folders, runs or commits, with no history",
		Description: `It uses Welch's test on the runs' values where each side has several runs, and otherwise on the samples
within a run, which it then says. Like gate, it exits 1 on a regression.

   gatehouse compare before.csv after.csv
   gatehouse compare before/ after/
   gatehouse compare v1.4.0 HEAD`,
		Flags: projectFlags(verdictFlags(), strictnessFlags(), readingFlags(), []cli.Flag{onlyTestbedFlag()}),
		Action: inProject(readingFiles(func(c *cli.Context, p *project.Project) error {
			ingest.NameAlike(p, c.Args().Slice())
			v, err := verdicts.Compare(c.Context, p, c.Args().Get(0), c.Args().Get(1))
			if err != nil {
				return err
			}
			text := textOptions(c)
			text.All = text.All || !c.IsSet("all")
			return finish(c, p, v, verdicts.Files{}, text)
		})),
	}
}

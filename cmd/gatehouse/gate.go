package main

import (
	"github.com/urfave/cli/v2"

	"gatehouse/cmd/internal/project"
	"gatehouse/cmd/internal/verdicts"
)

func gateCommand() *cli.Command {
	return &cli.Command{
		Name: "gate", ArgsUsage: "[FILE...]",
		Usage: "judge results against main's history",
		Description: `It judges the files or, with none, the stored runs of this commit. A series that is in several files has
been measured that many times. It exits 0 on a pass, 1 on a regression, and 3 to ask for another attempt.

   gatehouse gate all_reduce.log --html report.html
   gatehouse gate --max-attempts 3 --format json first.csv second.csv`,
		Flags: projectFlags(verdictFlags(), strictnessFlags(),
			[]cli.Flag{attemptsFlag("1"), toggle("save", "store the files' runs and the verdict"), suiteFlag()}, readingFlags(), placeFlags()),
		Action: inProject(readingFiles(func(c *cli.Context, p *project.Project) error {
			v, err := verdicts.Gate(c.Context, p, c.Args().Slice(), c.Bool("save"))
			if err != nil {
				return err
			}
			return finish(c, p, v, verdicts.Files{}, textOptions(c))
		})),
	}
}

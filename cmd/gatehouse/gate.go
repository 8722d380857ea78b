package main

import (
	"cmp"
	"runtime/debug"

	"github.com/urfave/cli/v2"

	"gatehouse/cmd/internal/project"
	"gatehouse/cmd/internal/verdicts"
)

func gateCommand() *cli.Command {
	return &cli.Command{
		Name: "gate", ArgsUsage: "[FILE...]",
		Usage: "judge results against main's history",
		Description: `It judges the files or, with none, the stored runs of this commit. A series that is in several files has
been measured that many times. It exits 0 on a pass, 1 on a regression, and 3 if it is undecided or asks for
another attempt.

   gatehouse gate all_reduce.log --html report.html
   gatehouse gate --max-attempts 3 --format json first.csv second.csv`,
		Flags: projectFlags(verdictFlags(), strictnessFlags(),
			[]cli.Flag{attemptsFlag("1"), toggle("save", "store the files' runs and the verdict"), suiteFlag()}, readingFlags(), placeFlags()),
		Action: inProject(func(c *cli.Context, settings *project.Settings, place *project.Place) error {
			// The heap stays small and the process is soon over, so few collections are needed.
			debug.SetGCPercent(400)
			storage := storageOf(c, settings, place)
			files, err := readerOf(c, settings, place, storage)
			if err != nil {
				return err
			}
			v, err := verdicts.NewJudge(logOf(c), settings, place, storage).Gate(c.Context, files, c.Args().Slice(), c.Bool("save"))
			if err != nil {
				return err
			}
			_, err = present(c, settings, place, storage, v, verdicts.Files{})
			verdicts.AdviseAccepting(logOf(c), place, storage, v)
			return cmp.Or(err, exitFor(v))
		}),
	}
}

package main

import (
	"github.com/urfave/cli/v2"

	"gatehouse/cmd/internal/jobs"
	"gatehouse/cmd/internal/project"
)

func bisectCommand() *cli.Command {
	return &cli.Command{
		Name: "bisect", ArgsUsage: "[BENCHMARK]",
		Usage: "find the commit that made a benchmark slower, by measuring",
		Description: `Each commit is checked out in a folder of its own and measured in alternation with the good one. One that
does not build is skipped. Without --good, it takes the range of the benchmark's open regression on main.

   gatehouse bisect train
   gatehouse bisect --good v1.4.0 --bad main --suite kernels "attention*"`,
		Flags: projectFlags([]cli.Flag{
			valueFlag("good", "a `COMMIT` that is fast"),
			valueFlag("bad", "a later `COMMIT` that is slow (default: HEAD)"),
			setting("suite", "the `NAME` of the suite to run (default: all)"),
			formatFlag("text", "json"), quickFlag(), testbedFlag(), thresholdFlag()}, selectorFlags(), pairFlags()),
		Action: inProject(func(c *cli.Context, settings *project.Settings, place *project.Place) error {
			selector, err := selectorOf(c, c.Args().First())
			if err != nil {
				return err
			}
			search := jobs.Search{Selector: selector, Good: c.String("good"), Bad: c.String("bad")}
			if place.Given.Suite != "" {
				search.Suites = []string{place.Given.Suite}
			}
			measurer, err := measurerOf(c, settings, place, storageOf(c, settings, place))
			if err != nil {
				return err
			}
			culprit, err := measurer.Bisect(c.Context, search)
			return show(c, culprit, err, jobs.WriteCulprit)
		}),
	}
}

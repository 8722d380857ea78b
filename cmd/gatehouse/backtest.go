package main

import (
	"github.com/urfave/cli/v2"

	"gatehouse/cmd/internal/history"
	"gatehouse/cmd/internal/project"
)

func backtestCommand() *cli.Command {
	return &cli.Command{
		Name:  "backtest",
		Usage: "replay your history through the gate, to see how far it can be trusted",
		Description: `Each commit of main plays a pull request, as measured and with planted slowdowns. It prints how often the
gate would have been red for nothing, how much it would have caught, and which series are too noisy.

   gatehouse backtest
   gatehouse backtest --threshold 10% --max-attempts 1`,
		Flags: projectFlags([]cli.Flag{formatFlag("text", "json"), attemptsFlag("3"), onlyTestbedFlag(), baseFlag(),
			&cli.StringFlag{Name: "changes", Value: "200", Usage: "replay up to `N` commits, evenly spread"}}, strictnessFlags()),
		Action: inProject(func(c *cli.Context, settings *project.Settings, place *project.Place) error {
			var changes int
			if err := parse(c, "changes", &changes); err != nil {
				return err
			}
			reports, err := historyOf(c, settings, place).Backtest(c.Context, settings.CIPolicy(), changes)
			return show(c, reports, err, history.WriteBacktests)
		}),
	}
}

package main

import (
	"errors"
	"fmt"

	"github.com/urfave/cli/v2"

	"gatehouse/cmd/internal/jobs"
	"gatehouse/cmd/internal/tables"
	"gatehouse/warehouse/formats"
	"gatehouse/warehouse/result"
)

func runCommand() *cli.Command {
	return &cli.Command{
		Name: "run", ArgsUsage: "[SUITE...]",
		Usage: "measure suites and store the results",
		Description: `A suite is a name in gatehouse.yaml, a YAML file, or built in: operators, training, inference, collectives.
With no name it runs those in gatehouse.yaml or, if there are none, the built-in ones that this machine can.

   gatehouse run --quick operators training
   gatehouse run --format json operators > run.json`,
		Flags: projectFlags([]cli.Flag{quickFlag(), formatFlag("text", "json")}, placeFlags()),
		Action: inProject(0, -1, func(c *cli.Context, p *jobs.Project) error {
			runs, err := p.Run(c.Context, c.Args().Slice())
			if len(runs) == 0 {
				return err
			}
			return errors.Join(err, printRuns(c, runs))
		}),
	}
}

func printRuns(c *cli.Context, runs []result.Run) error {
	if c.String("format") == "json" {
		return formats.Write(c.App.Writer, runs)
	}
	var rows [][]any
	for _, run := range runs {
		for _, res := range run.Results {
			value, samples := string(res.Outcome)+": "+res.Message, ""
			if res.Value != nil {
				value = result.Format(*res.Value, res.Unit)
			}
			if spread := res.Spread(); spread.Samples > 1 {
				samples = fmt.Sprintf("%d, ±%.1f%%", spread.Samples, 100*spread.CV)
			}
			rows = append(rows, []any{res.Benchmark, res.Params.String(), res.Metric, value, samples})
		}
	}
	return tables.Write(c.App.Writer, "table", []string{"benchmark", "params", "metric", "value", "samples"}, rows)
}

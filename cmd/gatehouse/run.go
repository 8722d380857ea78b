package main

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/urfave/cli/v2"

	"gatehouse/cmd/internal/grid"
	"gatehouse/cmd/internal/jobs"
	"gatehouse/cmd/internal/listing"
	"gatehouse/cmd/internal/project"
	"gatehouse/cmd/internal/tables"
	"gatehouse/internal/units"
	"gatehouse/runners"
	"gatehouse/warehouse/formats"
	"gatehouse/warehouse/result"
)

func runCommand() *cli.Command {
	return &cli.Command{
		Name: "run", ArgsUsage: "[SUITE...]",
		Usage: "measure suites and store the results",
		Description: `A suite is a name in gatehouse.yaml, a YAML file, or built in:
` + strings.Join(runners.Builtins(), ", ") + `.
With no name it runs those in gatehouse.yaml or, if there are none, what this machine can of
` + strings.Join(runners.Defaults(), ", ") + `.
A suite with a matrix is measured cell by cell, and the same command resumes it after an interruption.

   gatehouse run --quick operators training
   gatehouse run --dry-run sweep.yaml
   gatehouse run --filter batch=8,16 --filter p2p=off sweep.yaml
   gatehouse run --format json operators > run.json`,
		Flags: projectFlags([]cli.Flag{quickFlag(), formatFlag("text", "json"), filterFlag(), dryRunFlag(), metricsFlag(),
			toggle("fresh", "start an interrupted grid again"),
		}, placeFlags()),
		Action: inProject(0, -1, func(c *cli.Context, p *project.Project) error {
			selection, err := selectionOf(c)
			if err != nil {
				return err
			}
			if c.Bool("dry-run") {
				plan, err := jobs.Plan(c.Context, p, selection)
				return show(c, plan, err, printPlan)
			}
			runs, err := jobs.Run(c.Context, p, selection)
			if len(runs) == 0 {
				return err
			}
			return errors.Join(err, printRuns(c, runs))
		}),
	}
}

func filterFlag() cli.Flag {
	return &cli.StringSliceFlag{Name: "filter", Usage: "only the cells with this `AXIS=VALUE`, or AXIS=A,B or AXIS!=VALUE; may be repeated"}
}

func dryRunFlag() cli.Flag {
	return &cli.BoolFlag{Name: "dry-run", Usage: "list the cells and whether this machine can run each, and measure nothing", DisableDefaultText: true}
}

func selectionOf(c *cli.Context) (jobs.Selection, error) {
	filter, err := grid.ParseFilter(c.StringSlice("filter"))
	if err != nil {
		return jobs.Selection{}, usageError(c, "--filter: %w", err)
	}
	return jobs.Selection{Suites: c.Args().Slice(), Filter: filter, Fresh: c.Bool("fresh")}, nil
}

func printPlan(w io.Writer, plan []grid.Planned) error {
	var rows [][]any
	for _, cell := range plan {
		rows = append(rows, []any{cell.Suite, cell.Cell, cell.Action, cell.Reason})
	}
	return tables.Write(w, "table", []string{"suite", "cell", "action", "reason"}, rows)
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
				value = units.Format(*res.Value, res.Unit)
			}
			if spread := res.Spread(); spread.Samples > 1 {
				samples = fmt.Sprintf("%d, ±%.1f%%", spread.Samples, 100*spread.CV)
			}
			rows = append(rows, []any{res.Benchmark, res.Params.String(), res.Metric, value, samples})
		}
	}
	err := tables.Write(c.App.Writer, "table", []string{"benchmark", "params", "metric", "value", "samples"}, rows)
	for _, run := range runs {
		err = errors.Join(err, listing.Digest(c.App.Writer, run))
	}
	return err
}

package main

import (
	"cmp"
	"errors"
	"io"

	"github.com/urfave/cli/v2"

	"gatehouse/cmd/internal/jobs"
	"gatehouse/cmd/internal/project"
	"gatehouse/runners/suitefile"
	"gatehouse/runners/tune"
)

func tuneCommand() *cli.Command {
	return &cli.Command{
		Name: "tune", ArgsUsage: "[SUITE]",
		Usage: "search a suite's matrix for the best settings",
		Description: `It measures each cell, drops the clear losers, and measures the finalists again in alternation. It writes
SUITE_trials.csv and SUITE_best.yaml, which run accepts. The flags outrank the suite's "tune" keys.
The same command resumes a search after an interruption.

   gatehouse tune sweep.yaml
   gatehouse tune --maximize throughput --constraint "peak_memory <= 70GiB" sweep`,
		Flags: projectFlags([]cli.Flag{
			valueFlag("maximize", "the `METRIC` to make as high as possible"),
			valueFlag("minimize", "the `METRIC` to make as low as possible"),
			listFlag("constraint", "a `LIMIT` such as \"loss < 2.5\", beside the suite's own"),
			valueFlag("max-cells", "try up to `N` cells (default: 64)"),
			valueFlag("rounds", "measure each finalist `N` times (default: 6)"),
			folderFlag("out", "the `PATH` of the folder to write to (default: this one)"),
			switchFlag("verbose", "show what each trial prints"),
			toggle("fresh", "start an interrupted search again"),
			confidenceFlag(), quickFlag(), metricsFlag(), testbedFlag(), formatFlag("text", "json"),
		}, cellFlags()),
		Action: inProject(func(c *cli.Context, settings *project.Settings, place *project.Place) error {
			t, err := tuningOf(c)
			if err != nil {
				return err
			}
			storage := storageOf(c, settings, place)
			measurer, err := measurerOf(c, settings, place, storage)
			if err != nil {
				return err
			}
			if c.Bool("dry-run") {
				plan, err := measurer.PlanTuning(c.Context, t)
				return show(c, plan, err, jobs.WritePlan)
			}
			if err := cmp.Or(storage.CheckWarehouse(), flagError(c, "out", checkFolder(cmp.Or(t.Out, ".")))); err != nil {
				return err
			}
			report, err := measurer.Tune(c.Context, folderOf(c), t)
			if report == nil {
				return err
			}
			return errors.Join(err, show(c, report, nil, func(w io.Writer, r *tune.SearchReport) error { return r.WriteText(w) }))
		}),
	}
}

func tuningOf(c *cli.Context) (t jobs.Tuning, err error) {
	t = jobs.Tuning{Tune: suitefile.Tune{Maximize: c.String("maximize"), Minimize: c.String("minimize")}, Out: c.String("out"), Verbose: c.Bool("verbose")}
	for _, limit := range c.StringSlice("constraint") {
		var constraint suitefile.Constraint
		if err := constraint.UnmarshalText([]byte(limit)); err != nil {
			return t, flagError(c, "constraint", err)
		}
		t.Tune.Constraints = append(t.Tune.Constraints, constraint)
	}
	t.Selection, err = selectionOf(c)
	err = cmp.Or(err, parse(c, "max-cells", &t.Tune.MaxCells), parse(c, "rounds", &t.Tune.Rounds))
	return t, err
}

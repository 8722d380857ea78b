package main

import (
	"errors"
	"strings"

	"github.com/urfave/cli/v2"

	"gatehouse/cmd/internal/jobs"
	"gatehouse/cmd/internal/project"
	"gatehouse/native"
	"gatehouse/runners"
	"gatehouse/warehouse/formats"
)

func runCommand() *cli.Command {
	return &cli.Command{
		Name: "run", ArgsUsage: "[SUITE...]",
		Usage: "measure suites and store the results",
		Description: `A suite is a name in gatehouse.yaml, a YAML file, or built in:
` + strings.Join(runners.Builtins(), ", ") + `.
With no name it runs all in gatehouse.yaml, nightly ones too, or if there are none, what this machine can of
` + strings.Join(native.Suites(), ", ") + `.
A suite with a matrix is measured cell by cell, and the same command resumes it after an interruption.

   gatehouse run --quick operators training
   gatehouse run --dry-run sweep.yaml
   gatehouse run --filter batch=8,16 --filter p2p=off sweep.yaml
   gatehouse run --format json operators > run.json`,
		Flags: projectFlags([]cli.Flag{quickFlag(), formatFlag("text", "json"), metricsFlag(),
			toggle("fresh", "start an interrupted grid again"),
		}, cellFlags(), placeFlags()),
		Action: inProject(func(c *cli.Context, settings *project.Settings, place *project.Place) error {
			selection, err := selectionOf(c)
			if err != nil {
				return err
			}
			storage := storageOf(c, settings, place)
			measurer, err := measurerOf(c, settings, place, storage)
			if err != nil {
				return err
			}
			if c.Bool("dry-run") {
				plan, err := measurer.Plan(c.Context, selection)
				return show(c, plan, err, jobs.WritePlan)
			}
			if err := storage.CheckWarehouse(); err != nil {
				return err
			}
			runs, err := measurer.Run(c.Context, selection)
			if len(runs) == 0 {
				return err
			}
			write := jobs.WriteRuns
			if c.String("format") == "json" {
				write = formats.Write
			}
			return errors.Join(err, write(c.App.Writer, runs))
		}),
	}
}

package main

import (
	"cmp"
	"errors"
	"io"
	"slices"

	"github.com/urfave/cli/v2"

	"gatehouse/cmd/internal/export"
	"gatehouse/cmd/internal/project"
	"gatehouse/internal/durable"
)

func exportCommand() *cli.Command {
	format := formatFlag("wide", "csv", "json", "parquet")
	format.DefaultText = "wide, but json for an --out that ends in .json"
	return &cli.Command{
		Name: "export", ArgsUsage: "[SUITE...]",
		Usage: "write stored runs as CSV, JSON or Parquet",
		Description: `It takes the newest run of each suite and testbed. The format wide is CSV with a row for each cell, in files named
like training_benchmark_<gpu>.csv. csv has a row for each result and json has everything; both go to standard
output. parquet writes the whole warehouse to a folder.

   gatehouse export sweep
   gatehouse export --format csv --all --branch main > history.csv
   gatehouse export --format parquet --out results`,
		Flags: projectFlags([]cli.Flag{format,
			outFlag("the `PATH` to write: a file, a folder for wide and parquet, or - for standard output", project.CheckFileOrFolder),
			switchFlag("all", "every run that fits, not just the newest"),
			listFlag("run", "only the run with this `ID`"),
			setting("commit", "only runs of this `COMMIT`"),
			setting("branch", "only runs of this `BRANCH`"),
			onlyTestbedFlag(),
		}),
		Action: inProject(func(c *cli.Context, settings *project.Settings, place *project.Place) error {
			err := exportRuns(c, settings, place)
			if err != nil && c.Context.Err() != nil {
				return errors.New("the export was interrupted, and left no unfinished file")
			}
			return err
		}),
	}
}

func exportRuns(c *cli.Context, settings *project.Settings, place *project.Place) error {
	out, storage := c.String("out"), storageOf(c, settings, place)
	format, err := formatOf(c, map[string]string{".json": "json"}, "wide")
	if err != nil {
		return err
	}
	if format == "parquet" {
		// A variable may be there for other commands.
		picks := func(name string) bool { return c.String(name) != "" && sourceOf(c, name) == "--"+name }
		picksRuns := c.Args().Present() || c.IsSet("run") || slices.ContainsFunc([]string{"commit", "branch", "testbed"}, picks)
		if out == "" || out == standardOutput || picksRuns {
			return usageError(c, "parquet is of the whole warehouse, in a folder: give --out FOLDER, and pick no runs")
		}
		return storage.ExportParquet(c.Context, out)
	}
	choice := export.Choice{Suites: c.Args().Slice(), IDs: c.StringSlice("run"), Branch: c.String("branch"), Testbed: c.String("testbed"), All: c.Bool("all"),
		Commit: cmp.Or(place.Repo.Commit(c.Context, c.String("commit")), c.String("commit"))}
	with := func(work func(export.Chosen) error) error {
		return export.With(c.Context, logOf(c), settings, storage, choice, work)
	}
	switch {
	case format == "wide" && out != standardOutput:
		return with(func(runs export.Chosen) error { return runs.WriteGrids(c.Context, folderOf(c), out) })
	case out != "" && out != standardOutput:
		return with(func(runs export.Chosen) error {
			return folderOf(c).WriteFile(out, func(w io.Writer) error { return runs.Write(c.Context, w, format) })
		})
	}
	// A slow reader must not hold the warehouse.
	return durable.Spool(func(w io.Writer) error {
		return with(func(runs export.Chosen) error { return runs.Write(c.Context, w, format) })
	}, func(content io.Reader) error {
		_, err := io.Copy(c.App.Writer, content)
		return err
	})
}

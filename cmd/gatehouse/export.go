package main

import (
	"io"
	"slices"

	"github.com/urfave/cli/v2"

	"gatehouse/cmd/internal/export"
	"gatehouse/cmd/internal/project"
	"gatehouse/warehouse/formats"
	"gatehouse/warehouse/result"
)

func exportCommand() *cli.Command {
	return &cli.Command{
		Name: "export", ArgsUsage: "[SUITE...]",
		Usage: "write stored runs as CSV, JSON or Parquet",
		Description: `It takes the newest run of each suite and testbed. The format wide is CSV with a row for each cell, in files named
like training_benchmark_<gpu>.csv. csv has a row for each result and json has everything; both go to standard
output. parquet writes the whole warehouse to a folder.

   gatehouse export sweep
   gatehouse export --format csv --all --branch main > history.csv
   gatehouse export --format parquet --out results`,
		Flags: projectFlags([]cli.Flag{formatFlag("wide", "csv", "json", "parquet"),
			&cli.StringFlag{Name: "out", Usage: "the `FILE` to write, a folder for wide and parquet, or - for standard output"},
			&cli.BoolFlag{Name: "all", Usage: "every run that fits, not just the newest", DisableDefaultText: true},
			&cli.StringSliceFlag{Name: "run", Usage: "only the run with this `ID`; may be repeated"},
			&cli.StringFlag{Name: "commit", Usage: "only runs of this `COMMIT`"},
			&cli.StringFlag{Name: "branch", Usage: "only runs of this `BRANCH`"},
			&cli.StringFlag{Name: "testbed", Usage: "only runs on the testbed of this `NAME`"},
		}),
		Action: inProject(0, -1, exportRuns),
	}
}

func exportRuns(c *cli.Context, p *project.Project) error {
	format, out := c.String("format"), c.String("out")
	if format == "parquet" {
		if out == "" || out == "-" || c.Args().Present() || slices.ContainsFunc([]string{"run", "commit", "branch", "testbed"}, c.IsSet) {
			return usageError(c, "parquet is of the whole warehouse, in a folder: give --out FOLDER, and pick no runs")
		}
		return p.ExportParquet(c.Context, out)
	}
	runs, err := export.Runs(c.Context, p, export.Choice{Suites: c.Args().Slice(), IDs: c.StringSlice("run"),
		Commit: c.String("commit"), Branch: c.String("branch"), Testbed: c.String("testbed"), All: c.Bool("all")})
	write := map[string]func(io.Writer, []result.Run) error{"wide": export.WriteWide, "csv": export.WriteLong, "json": formats.Write}[format]
	switch {
	case err != nil:
		return err
	case format == "wide" && out != "-":
		return export.WriteGrids(p, runs, out)
	case out == "" || out == "-":
		return write(c.App.Writer, runs)
	}
	return p.WriteFile(out, func(w io.Writer) error { return write(w, runs) })
}

package main

import (
	"github.com/urfave/cli/v2"

	"gatehouse/cmd/internal/ingest"
	"gatehouse/cmd/internal/project"
	"gatehouse/cmd/internal/tables"
)

func ingestCommand() *cli.Command {
	return &cli.Command{
		Name: "ingest", ArgsUsage: "FILE...",
		Usage: "store results that other tools produced",
		Description: `It takes files, folders and globs, gzipped or not, and "-" for standard input. It recognises the output of
the common GPU, AI and general benchmarks by its content, any CSV or TSV table, and the folder that
"export --format parquet" wrote. Either all the files are stored or none, and storing one twice changes nothing.

   gatehouse ingest --dry-run results/
   go test -bench . -count 5 | gatehouse ingest -
   gatehouse ingest --commit v1.4.0 --testbed dgx-h100 'old/**/*.log'
   gatehouse ingest sweep.csv --benchmark train --column stages=param --column step=ms`,
		Flags: projectFlags([]cli.Flag{&cli.BoolFlag{Name: "dry-run", Usage: "list what the files hold, and store nothing", DisableDefaultText: true},
			formatFlag(tables.Formats...)}, readingFlags(), placeFlags(), []cli.Flag{suiteFlag()}),
		Action: inProject(1, -1, readingFiles(func(c *cli.Context, p *project.Project) error {
			if c.Bool("dry-run") {
				return ingest.Preview(c.Context, p, c.App.Writer, c.String("format"), c.Args().Slice())
			}
			return ingest.Store(c.Context, p, c.Args().Slice())
		})),
	}
}

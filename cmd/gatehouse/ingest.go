package main

import (
	"github.com/urfave/cli/v2"

	"gatehouse/cmd/internal/ingest"
	"gatehouse/cmd/internal/project"
	"gatehouse/internal/display"
	"gatehouse/warehouse/formats"
)

func ingestCommand() *cli.Command {
	return &cli.Command{
		Name: "ingest", ArgsUsage: "FILE...",
		Usage: "store results that other tools produced",
		Description: `It takes files, folders and globs, gzipped or not, and "-" for standard input. It recognises the output of
the common GPU, AI and general benchmarks by its content, any CSV or TSV table, and the folder that
"export --format parquet" wrote. Either all the files are stored or none, and storing one twice changes nothing.

Old results need --archive, which takes each file's time and commit from the file or its path. Where a path holds
more, --path describes its end with the fields {time} (or {year}, {month} and {day}), {commit}, {branch}, {testbed},
{benchmark}, {param.NAME} and {environment.NAME}, as in '{testbed}/{time}/*_{param.model}.json'.

   gatehouse ingest --dry-run results/
   gatehouse ingest --archive --testbed dgx-h100 nightly/
   go test -bench . -count 5 | gatehouse ingest -
   gatehouse ingest --commit v1.4.0 --testbed dgx-h100 'old/**/*.log'
   gatehouse ingest sweep.csv --benchmark train --column stages=param --column step=ms`,
		Flags: projectFlags([]cli.Flag{
			switchFlag("dry-run", "list what the files hold, and store nothing"),
			formatFlag(display.TableFormats...),
			switchFlag("archive", "these are old results: give each its own time and commit, and not the checkout's"),
			switchFlag("mtime", "with --archive, date a file that nothing else dates by when it was last changed"),
			listFlag("path", "what the files' paths say, as a `TEMPLATE` such as '{testbed}/{time}/*.log'"),
		}, readingFlags(), placeFlags(), []cli.Flag{suiteFlag()}),
		Action: inProject(func(c *cli.Context, settings *project.Settings, place *project.Place) error {
			storage := storageOf(c, settings, place)
			files, err := readerOf(c, settings, place, storage)
			if err != nil {
				return err
			}
			request := ingest.Request{Paths: c.Args().Slice(), Archive: c.Bool("archive"), Mtime: c.Bool("mtime")}
			if request.Mtime && !request.Archive {
				return usageError(c, "--mtime is for old results: add --archive")
			}
			for _, written := range c.StringSlice("path") {
				var template formats.PathTemplate
				if err := template.UnmarshalText([]byte(written)); err != nil {
					return flagError(c, "path", err)
				}
				request.Templates = append(request.Templates, template)
			}
			if c.Bool("dry-run") {
				return files.Preview(c.Context, request, c.App.Writer, c.String("format"))
			}
			return files.Store(c.Context, request)
		}),
	}
}

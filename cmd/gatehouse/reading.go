package main

import (
	"strings"

	"github.com/urfave/cli/v2"

	"gatehouse/cmd/internal/ingest"
	"gatehouse/cmd/internal/project"
	"gatehouse/warehouse/formats"
)

// readingFlags say what a file does not.
func readingFlags() []cli.Flag {
	return under("What the files do not say:",
		valueFlag("benchmark", "the `NAME` for results that their file does not name"),
		listFlag("column", "what a table's column holds, as `NAME=ROLE`: param, ignore, benchmark, ms, 'tokens/s higher', ..."),
		valueFlag("unit", "the `UNIT` of a table's values, where it gives none"),
		valueFlag("better", "the better `DIRECTION` of all the results: lower or higher (default: by the file or the unit)"),
		valueFlag("decimal", "a table's decimal `MARK`: point or comma (default: by its numbers)"),
		listFlag("add-param", "give every result this parameter, as `NAME=VALUE`"))
}

// readerOf reads files as readingFlags say.
func readerOf(c *cli.Context, settings *project.Settings, place *project.Place, storage *project.Storage) (*ingest.Reader, error) {
	flags := formats.Import{Benchmark: c.String("benchmark"), Unit: c.String("unit"), Columns: map[string]formats.Column{}, Params: map[string]string{}}
	if err := parse(c, "better", &flags.Better); err != nil {
		return nil, err
	}
	if err := parse(c, "decimal", &flags.Decimal); err != nil {
		return nil, err
	}
	for _, written := range c.StringSlice("column") {
		at := strings.LastIndexByte(written, '=')
		if at < 0 {
			return nil, usageError(c, "--column %s: write NAME=ROLE, such as batch=param or latency=ms", written)
		}
		var column formats.Column
		if err := column.UnmarshalText([]byte(written[at+1:])); err != nil {
			return nil, usageError(c, "--column %s: %w", written, err)
		}
		flags.Columns[written[:at]] = column
	}
	for _, written := range c.StringSlice("add-param") {
		name, value, _ := strings.Cut(written, "=")
		if name == "" || value == "" {
			return nil, usageError(c, "--add-param %s: write NAME=VALUE", written)
		}
		flags.Params[name] = value
	}
	reader := ingest.NewReader(folderOf(c), settings, place, storage)
	reader.ReadAs(flags)
	return reader, nil
}

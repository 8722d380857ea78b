package ingest

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"runtime/debug"

	"gatehouse/cmd/internal/project"
	"gatehouse/warehouse/formats"
	"gatehouse/warehouse/formats/bulk"
	"gatehouse/warehouse/result"
	"gatehouse/warehouse/text"
)

// bulkFrom is the size of file from which DuckDB repays its start.
const bulkFrom = 1 << 20

// readInBulk leaves the rows of a large table on disk, and reads any other file whole.
func (rd *Reader) readInBulk(ctx context.Context, s *source) {
	info, err := os.Stat(rd.folder.Abs(s.path))
	if s.path == "-" || err != nil || !info.Mode().IsRegular() || info.Size() < bulkFrom {
		rd.readSource(s)
		return
	}
	file, err := project.OpenFile(rd.folder.Abs(s.path), s.path)
	if err == nil {
		defer file.Close()
		s.table, err = bulk.Read(ctx, rd.options(s), s.path, file)
	}
	switch {
	case err == nil:
		s.runs = s.table.Runs
		// With the rows on disk the heap is small, so twice the default costs little memory and halves the collections.
		debug.SetGCPercent(200)
	case !errors.Is(err, formats.ErrReadWhole):
		s.err = err
	default:
		rd.readSource(s)
		if errors.Is(s.err, text.ErrTooLarge) {
			s.err = fmt.Errorf("%w\nA long table has no such limit, but as for %w", s.err, err)
		}
	}
}

func closeTables(sources []source) {
	for _, s := range sources {
		if s.table != nil {
			s.table.Close()
		}
	}
}

// wholeRuns lists a source's runs with all their results.
func (s source) wholeRuns() iter.Seq2[result.Run, error] {
	if s.table != nil {
		return s.table.Whole(s.runs)
	}
	return func(yield func(result.Run, error) bool) {
		for _, run := range s.runs {
			if !yield(run, nil) {
				return
			}
		}
	}
}

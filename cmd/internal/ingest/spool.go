package ingest

import (
	"context"
	"errors"
	"fmt"
	"os"

	"gatehouse/cmd/internal/project"
	"gatehouse/warehouse/formats"
	"gatehouse/warehouse/text"
)

// spoolFrom is the size of file from which streaming repays its start.
const spoolFrom = 128 << 10

// spoolSource streams a large table, and reads any other file whole.
func (rd *Reader) spoolSource(ctx context.Context, s *source) {
	info, err := os.Stat(rd.folder.Abs(s.path))
	if s.path == "-" || err != nil || !info.Mode().IsRegular() || info.Size() < spoolFrom {
		rd.readSource(s)
		return
	}
	file, err := project.OpenFile(rd.folder.Abs(s.path), s.path)
	if err == nil {
		defer file.Close()
		s.spool, err = rd.options(s).Spool(ctx, s.path, file)
	}
	switch {
	case err == nil:
		s.runs = s.spool.Runs
	case !errors.Is(err, formats.ErrNotSpooled):
		s.err = err
	default:
		rd.readSource(s)
		if errors.Is(s.err, text.ErrTooLarge) {
			s.err = fmt.Errorf("%w\nA long table has no such limit, but as for %w", s.err, err)
		}
	}
}

func closeSpools(sources []source) {
	for _, s := range sources {
		if s.spool != nil {
			_ = s.spool.Close() // of a file with no name, which was only read
		}
	}
}

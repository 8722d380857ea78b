package ingest

import (
	"context"
	"errors"
	"fmt"
	"os"

	"gatehouse/cmd/internal/project"
	"gatehouse/gate/cause"
	"gatehouse/internal/text"
	"gatehouse/warehouse"
	"gatehouse/warehouse/formats"
	"gatehouse/warehouse/result"
)

// spoolFrom is the size of file from which streaming repays its start.
const spoolFrom = 128 << 10

// spoolSource streams a large table, and reads any other file whole.
func spoolSource(ctx context.Context, p *project.Project, s *source) ([]result.Run, error) {
	info, err := os.Stat(p.Abs(s.path))
	if s.path == "-" || err != nil || !info.Mode().IsRegular() || info.Size() < spoolFrom {
		return readSource(p, s)
	}
	file, err := project.OpenFile(p.Abs(s.path), s.path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	s.spool, err = formats.Options{Layouts: p.File.Layouts(), Warn: p.Warn}.Spool(ctx, s.path, file)
	if err == nil {
		return s.spool.Runs, nil
	} else if !errors.Is(err, formats.ErrNotSpooled) {
		return nil, err
	}
	runs, whole := readSource(p, s)
	if errors.Is(whole, text.ErrTooLarge) {
		return nil, fmt.Errorf("%w\nA long table has no such limit, but as for %w", whole, err)
	}
	return runs, whole
}

func closeSpools(sources []source) {
	for _, s := range sources {
		if s.spool != nil {
			_ = s.spool.Close() // of a file with no name, which was only read
		}
	}
}

// storeSources stores the sources' runs in one transaction, and holds few of a spool's at a time.
func storeSources(ctx context.Context, p *project.Project, sources []source, found *project.Receipt) (added int, err error) {
	var last string // the file of the last run that the warehouse was handed
	runs := func(yield func(result.Run, error) bool) {
		for _, s := range sources {
			for i, run := range s.runs {
				var err error
				if last = s.path; s.spool != nil {
					run.Results, err = s.spool.Results(i)
				}
				cause.Mark(&run)
				if found.Add(&run); !yield(run, err) {
					return
				}
			}
		}
	}
	err = p.Write(ctx, func(w *warehouse.Warehouse) (err error) {
		added, err = w.StoreAll(ctx, runs)
		if _, conflict := errors.AsType[*warehouse.ConflictError](err); conflict {
			err = fmt.Errorf("%s: %w", last, err)
		}
		if err != nil {
			return fmt.Errorf("%w\nNothing was stored", err)
		}
		return nil
	})
	return added, err
}

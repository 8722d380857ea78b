// Package ingest finds and reads the files of other tools' results, and stores them.
package ingest

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gatehouse/baselines/symptoms"
	"gatehouse/cmd/internal/config"
	"gatehouse/cmd/internal/project"
	"gatehouse/warehouse"
	"gatehouse/warehouse/formats"
	"gatehouse/warehouse/result"
)

// Request names files to store.
type Request struct {
	Paths     []string
	Templates []formats.PathTemplate
	// Archive says that they are old results, which have nothing to do with the checkout or this machine.
	Archive bool
	// Mtime lets an archive's file be dated by when it was last changed.
	Mtime bool
}

// Store stores the runs in the files, all of them or none.
func (r Request) Store(ctx context.Context, p *project.Project) error {
	if handled, err := ingestExport(ctx, p, r.Paths); handled {
		return err
	}
	var spooled []source
	defer func() { closeSpools(spooled) }()
	sources, sumUp, err := r.read(ctx, p, func(s *source) {
		spoolSource(ctx, p, s)
		spooled = append(spooled, *s)
	})
	if err != nil {
		return fmt.Errorf("%w\nNothing was stored", err)
	}
	sumUp()
	receipt := p.ReceiptFor()
	added, err := storeSources(ctx, p, sources, receipt)
	if err == nil {
		p.LogReceipt(receipt, added)
	}
	return err
}

// read is stricter than Read, since what is stored under a wrong name or commit stays there.
// sumUp says how the files were placed, and what is doubtful about that.
func (r Request) read(ctx context.Context, p *project.Project, read func(*source)) (sources []source, sumUp func(), err error) {
	for _, template := range r.Templates {
		ReadAs(p, config.Import{Path: template})
	}
	if sources, err = readSources(ctx, p, r.Paths, read); err != nil {
		return nil, nil, err
	}
	for _, template := range r.Templates {
		if !slices.ContainsFunc(sources, func(s source) bool { return template.Match(s.path) != nil }) {
			return nil, nil, fmt.Errorf("--path %s matches no file of results: make it fit the end of a path such as %s", template, sources[0].path)
		}
	}
	var old *archive
	var doubts []error
	if r.Archive {
		old, sources, err = placeArchive(ctx, p, sources, r.Mtime)
	} else {
		doubts, err = refuseHistory(ctx, p, sources)
	}
	if err == nil {
		err = stampSources(ctx, p, sources)
	}
	if err == nil {
		err = refuseNamesakes(p, sources)
	}
	return sources, func() {
		if old != nil {
			old.report(len(sources))
		}
		for _, doubt := range slices.Concat(doubts, mixedMachines(sources), mixedModels(sources)) {
			p.Warn(doubt)
		}
	}, err
}

// storeSources stores the sources' runs in one transaction, and holds few of a spool's at a time.
func storeSources(ctx context.Context, p *project.Project, sources []source, receipt *project.Receipt) (added int, err error) {
	var last string // the file of the last run that the warehouse was handed
	runs := func(yield func(result.Run, error) bool) {
		for _, s := range sources {
			for i, run := range s.runs {
				var err error
				last = s.path
				if s.spool != nil {
					run.Results, err = s.spool.Results(i)
				}
				receipt.Add(&run)
				symptoms.Mark(&run)
				if !yield(run, err) {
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

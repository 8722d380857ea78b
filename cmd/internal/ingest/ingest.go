// Package ingest finds and reads the files of other tools' results, and stores them.
package ingest

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gatehouse/cmd/internal/project"
	"gatehouse/gate"
	"gatehouse/warehouse"
	"gatehouse/warehouse/formats"
	"gatehouse/warehouse/result"
)

// Reader reads files of results as runs of a place, and stores them.
type Reader struct {
	log          project.Log
	folder       project.Folder
	place        *project.Place
	storage      *project.Storage
	imports      []formats.Import
	settingsPath string
	policy       gate.Policy
	previewing   bool
}

// NewReader reads files as the settings' imports say.
func NewReader(folder project.Folder, settings *project.Settings, place *project.Place, storage *project.Storage) *Reader {
	return &Reader{folder.Log, folder, place, storage, settings.File.Imports, settings.Path, settings.Policy(), false}
}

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
func (rd *Reader) Store(ctx context.Context, r Request) error {
	if handled, err := rd.ingestExport(ctx, r.Paths); handled {
		return err
	}
	var opened []source
	defer func() { closeTables(opened) }()
	sources, logPlacing, err := rd.readStrictly(ctx, r, func(s *source) {
		rd.readInBulk(ctx, s)
		opened = append(opened, *s)
	})
	if err != nil {
		return fmt.Errorf("%w\nNothing was stored", err)
	}
	logPlacing()
	summary := project.Summarize(rd.policy)
	added, err := rd.storeSources(ctx, sources, summary)
	if err == nil {
		rd.storage.LogStored(summary, added)
	}
	return err
}

// readStrictly is stricter than Read, since what is stored under a wrong name or commit stays there.
// logPlacing says how the files were placed, and what is doubtful about that.
func (rd *Reader) readStrictly(ctx context.Context, r Request, read func(*source)) (sources []source, logPlacing func(), err error) {
	for _, template := range r.Templates {
		rd.ReadAs(formats.Import{Path: template})
	}
	if sources, err = rd.readSources(ctx, r.Paths, read); err != nil {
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
		old, sources, err = rd.placeArchive(ctx, sources, r.Mtime)
	} else {
		doubts, err = rd.refuseOldResults(ctx, sources)
	}
	if err == nil {
		err = rd.stampSources(ctx, sources)
	}
	if err == nil {
		err = rd.refuseUnnamedModels(sources)
	}
	return sources, func() {
		if old != nil {
			old.report(len(sources))
		}
		for _, doubt := range slices.Concat(doubts, mixedMachines(sources), mixedModels(sources)) {
			rd.log.Warn(doubt)
		}
	}, err
}

// storeSources stores the sources' runs in one transaction, and holds few of a large table's at a time.
func (rd *Reader) storeSources(ctx context.Context, sources []source, summary *project.RunSummary) (added int, err error) {
	var last string // the file of the last run that the warehouse was handed
	runs := func(yield func(*result.Run, error) bool) {
		for _, s := range sources {
			last = s.path
			for run, err := range s.wholeRuns() {
				s.noteFile(&run)
				summary.Add(&run)
				if !yield(&run, err) {
					return
				}
			}
		}
	}
	err = rd.storage.Write(ctx, func(w *warehouse.Warehouse) (err error) {
		again, err := rd.dropStored(ctx, w, sources)
		for i := range again {
			summary.Add(&again[i])
		}
		if err == nil {
			added, err = project.AddRuns(ctx, w, runs)
		}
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

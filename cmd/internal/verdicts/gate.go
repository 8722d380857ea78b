// Package verdicts gets a verdict on files or stored runs, and writes, reads and posts it.
package verdicts

import (
	"context"
	"errors"
	"slices"

	"gatehouse/cmd/internal/ingest"
	"gatehouse/cmd/internal/project"
	"gatehouse/cmd/internal/rulecheck"
	"gatehouse/gate"
	"gatehouse/warehouse"
	"gatehouse/warehouse/result"
)

// Judge gathers what the gate needs for the runs of one place, and asks it.
type Judge struct {
	Policy gate.Policy

	log      project.Log
	place    *project.Place
	storage  *project.Storage
	settings *project.Settings
}

// NewJudge goes by the settings' policy for one measurement.
func NewJudge(log project.Log, settings *project.Settings, place *project.Place, storage *project.Storage) *Judge {
	return &Judge{settings.Policy(), log, place, storage, settings}
}

// Gate judges the runs in these files or, with none, the stored runs of this
// commit. With save it stores the runs and the verdict.
func (j *Judge) Gate(ctx context.Context, files *ingest.Reader, paths []string, save bool) (*gate.Verdict, error) {
	v, runs, err := j.Files(ctx, files, paths)
	if save && len(paths) > 0 && errors.Is(err, project.ErrNoBaseline) {
		_, storeErr := j.storage.StoreRuns(ctx, runs...)
		return nil, errors.Join(err, storeErr)
	}
	if err == nil {
		v.Notes = append(v.Notes, rulecheck.Warn(ctx, j.log, j.settings, j.storage, runs)...)
	}
	if err != nil || !save {
		return v, err
	}
	return v, j.storage.Write(ctx, func(w *warehouse.Warehouse) error {
		if len(paths) > 0 {
			if _, err := project.AddRuns(ctx, w, project.Each(runs)); err != nil {
				return err
			}
		}
		return w.StoreVerdict(ctx, j.place.CI.ID, v)
	})
}

// Files is Gate that stores nothing. It returns the runs that it read, even where it cannot judge them.
func (j *Judge) Files(ctx context.Context, files *ingest.Reader, paths []string) (*gate.Verdict, []result.Run, error) {
	runs, sources, err := files.Read(ctx, paths)
	if err == nil && len(paths) == 0 {
		runs, err = j.storedRuns(ctx)
	}
	if err != nil {
		return nil, nil, err
	}
	if err := j.checkCommits(ctx, runs, sources); err != nil {
		return nil, nil, err
	}
	in, err := j.Input(ctx, runs, j.Policy)
	if err != nil {
		return nil, runs, err
	}
	v, err := j.Verdict(in)
	return v, runs, err
}

// Verdict is gate.Judge with the notes on the settings and the store.
func (j *Judge) Verdict(in gate.Input) (*gate.Verdict, error) {
	v, err := gate.Judge(in)
	if err == nil {
		v.Notes = slices.Concat(v.Notes, j.settings.Notes, j.storage.Notes)
	}
	return v, err
}

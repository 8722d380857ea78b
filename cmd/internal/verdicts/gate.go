// Package verdicts gets a verdict on files or stored runs, and writes, reads and posts it.
package verdicts

import (
	"context"
	"errors"
	"fmt"

	"gatehouse/cmd/internal/ingest"
	"gatehouse/cmd/internal/project"
	"gatehouse/gate"
	"gatehouse/warehouse"
	"gatehouse/warehouse/result"
)

// Gate judges the runs in these files or, with none, the stored runs of this
// commit. With save it stores the runs and the verdict.
func Gate(ctx context.Context, p *project.Project, paths []string, save bool) (*gate.Verdict, error) {
	v, runs, err := JudgeFiles(ctx, p, paths)
	if save && len(paths) > 0 && errors.Is(err, project.ErrNoBaseline) {
		_, storeErr := p.StoreRuns(ctx, runs...)
		return nil, errors.Join(err, storeErr)
	}
	if err == nil {
		AdviseAccepting(p, v)
	}
	if err != nil || !save {
		return v, err
	}
	return v, p.Write(ctx, func(w *warehouse.Warehouse) error {
		if len(paths) > 0 {
			if _, err := project.Add(ctx, w, runs...); err != nil {
				return err
			}
		}
		return w.StoreVerdict(ctx, p.Event.Job, v)
	})
}

// JudgeFiles is Gate that stores nothing. It returns the runs that it read, even where it cannot judge them.
func JudgeFiles(ctx context.Context, p *project.Project, paths []string) (*gate.Verdict, []result.Run, error) {
	runs, sources, err := ingest.Read(ctx, p, paths)
	if err == nil && len(paths) == 0 {
		runs, err = storedRuns(ctx, p)
	}
	if err != nil {
		return nil, nil, err
	}
	for i := 1; i < len(sources); i++ {
		before, run := runs[i-1], runs[i]
		switch {
		case run.Commit == before.Commit || run.Role == result.Reference || before.Role == result.Reference:
		case sources[i] == sources[i-1]:
			return nil, nil, fmt.Errorf("%s holds runs of several commits, such as %s and %s: `gatehouse ingest` a history, and gate one commit", sources[i], before.Commit, run.Commit)
		default:
			p.Warn(fmt.Errorf("%s and %s are of different commits, and are judged as attempts at one change", sources[i-1], sources[i]))
		}
	}
	in, err := Input(ctx, p, runs, p.Policy())
	if err != nil {
		return nil, runs, err
	}
	v, err := Judge(p, in)
	return v, runs, err
}

// Judge is gate.Judge with the project's notes.
func Judge(p *project.Project, in gate.Input) (*gate.Verdict, error) {
	v, err := gate.Judge(in)
	if err == nil {
		v.Notes = append(v.Notes, p.Notes...)
	}
	return v, err
}

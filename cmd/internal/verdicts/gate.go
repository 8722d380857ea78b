// Package verdicts gets a verdict on files or stored runs, and writes, reads and posts it.
package verdicts

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"gatehouse/baselines"
	"gatehouse/cmd/internal/ingest"
	"gatehouse/cmd/internal/project"
	"gatehouse/gate"
	"gatehouse/internal/commitid"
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
	if err != nil || !save {
		return v, err
	}
	return v, p.Write(ctx, func(w *warehouse.Warehouse) error {
		if len(paths) > 0 {
			if _, err := w.Store(ctx, runs...); err != nil {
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

// storedRuns returns this commit's runs of the same kind as its newest one.
func storedRuns(ctx context.Context, p *project.Project) (runs []result.Run, err error) {
	if p.Place.Commit == "" {
		return nil, errors.New("name the files to judge, or pass --commit to judge the stored runs of a commit")
	}
	err = p.Read(ctx, func(w *warehouse.Warehouse) error {
		catalog, err := w.Catalog(ctx)
		if err != nil {
			return err
		}
		var chosen []result.Run
		for _, run := range slices.Backward(catalog) {
			sameSuite := func(other result.Run) bool { return other.Suite == run.Suite && other.Testbed == run.Testbed }
			switch {
			case !commitid.Same(run.Commit, p.Place.Commit), run.Role == result.Reference, p.Testbed != "" && run.Testbed != p.Testbed:
			case len(chosen) > 0 && run.Role != chosen[0].Role:
			// Uncommitted code may have changed between two experiments.
			case run.Role == result.Experiment && slices.ContainsFunc(chosen, func(o result.Run) bool { return sameSuite(o) && (o.Job != run.Job || o.Job == "") }):
			default:
				chosen = append(chosen, run)
			}
		}
		runs, err = w.Runs(ctx, withReferences(catalog, chosen)...)
		return err
	})
	if err == nil && len(runs) == 0 {
		err = fmt.Errorf("no run of the commit %.12s is stored: measure it with `gatehouse run`, or name the files to judge", p.Place.Commit)
	}
	return runs, err
}

// withReferences returns the ids of the chosen runs and of the base commit's
// runs that were measured beside them, oldest first.
func withReferences(catalog, chosen []result.Run) (ids []string) {
	picked, jobs := map[string]bool{}, map[[3]string]bool{}
	for _, run := range chosen {
		picked[run.ID], jobs[[3]string{run.Job, run.Testbed, run.Suite}] = true, run.Job != ""
	}
	for _, run := range catalog {
		if picked[run.ID] || run.Role == result.Reference && jobs[[3]string{run.Job, run.Testbed, run.Suite}] {
			ids = append(ids, run.ID)
		}
	}
	return ids
}

// Input adds to the runs their baselines, and what earlier CI jobs measured at
// the same commit.
func Input(ctx context.Context, p *project.Project, runs []result.Run, policy gate.Policy) (gate.Input, error) {
	in := gate.Input{Runs: runs, Policy: policy, Now: time.Now()}
	var ids, testbeds []string
	subject := &runs[0]
	for i, run := range runs {
		id, _ := run.Identity()
		if ids = append(ids, id); !slices.Contains(testbeds, run.Testbed) {
			testbeds = append(testbeds, run.Testbed)
		}
		if subject.Role == result.Reference {
			subject = &runs[i]
		}
	}
	err := p.ReadBaselines(ctx, &in, testbeds, func(w *warehouse.Warehouse) error {
		for _, testbed := range testbeds {
			query := p.BaselineQuery(ctx, testbed, subject)
			query.Without = ids
			baseline, err := baselines.Load(ctx, w, query)
			if err != nil {
				return err
			}
			in.Baselines = append(in.Baselines, baseline)
		}
		earlier, err := earlierJobs(ctx, w, subject, runs, ids)
		in.Runs = slices.Concat(earlier, runs)
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return in, err
}

func earlierJobs(ctx context.Context, w *warehouse.Warehouse, subject *result.Run, runs []result.Run, ids []string) ([]result.Run, error) {
	if subject.Role != result.Candidate || subject.Job == "" {
		return nil, nil
	}
	catalog, err := w.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	chosen := slices.DeleteFunc(slices.Clone(catalog), func(old result.Run) bool {
		return old.Role != result.Candidate || !commitid.Same(old.Commit, subject.Commit) || old.Job == subject.Job || old.Job == "" ||
			slices.Contains(ids, old.ID) ||
			!slices.ContainsFunc(runs, func(run result.Run) bool { return run.Testbed == old.Testbed && run.Suite == old.Suite })
	})
	return w.Runs(ctx, withReferences(catalog, chosen)...)
}

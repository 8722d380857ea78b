package project

import (
	"cmp"
	"context"
	"slices"

	"gatehouse/warehouse"
	"gatehouse/warehouse/result"
)

// NewestRuns reads each suite on each testbed at so many commits of main, and at the last one elsewhere.
func NewestRuns(ctx context.Context, w *warehouse.Warehouse, commitsOfMain int) (result.History, error) {
	catalog, err := w.Catalog(ctx)
	if err != nil {
		return result.History{}, err
	}
	type source struct {
		testbed, suite string
		onMain         bool
	}
	var ids []string
	commits := map[source][]string{}
	for _, run := range slices.Backward(catalog) {
		from, commit, most := source{run.Testbed, run.Suite, run.Role == result.Mainline}, cmp.Or(run.Commit, run.ID), 1
		if from.onMain {
			most = commitsOfMain
		}
		if len(commits[from]) < most && !slices.Contains(commits[from], commit) {
			commits[from] = append(commits[from], commit)
		}
		if slices.Contains(commits[from], commit) {
			ids = append(ids, run.ID)
		}
	}
	slices.Reverse(ids)
	return w.History(ctx, ids)
}

// NewToMain returns a test of whether a run has a series that main's last runs on this machine lack.
func (s *Storage) NewToMain(ctx context.Context) func(result.Run) bool {
	known := map[string]bool{}
	// Nothing is known of a warehouse that cannot be read, and whatever needs it says why.
	_ = s.ReadHere(ctx, func(w *warehouse.Warehouse) error {
		history, err := NewestRuns(ctx, w, 2) // the last commit's results may still be coming in
		for _, track := range history.Tracks {
			if slices.ContainsFunc(track.Runs, func(at int) bool { return history.Runs[at].Role == result.Mainline }) {
				known[track.Key()] = true
			}
		}
		return err
	})
	return func(run result.Run) bool {
		return slices.ContainsFunc(run.Results, func(r result.Result) bool { return !known[r.Key()] })
	}
}

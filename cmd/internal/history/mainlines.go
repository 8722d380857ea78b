// Package history answers questions about main's past, and records people's decisions on it.
package history

import (
	"context"
	"fmt"
	"slices"

	"gatehouse/baselines"
	"gatehouse/cmd/internal/project"
	"gatehouse/gate"
	"gatehouse/warehouse"
	"gatehouse/warehouse/result"
)

// Main is main's history as it is stored, seen from one place.
type Main struct {
	log     project.Log
	place   *project.Place
	storage *project.Storage
	policy  gate.Policy
}

// Of reads nothing yet.
func Of(log project.Log, place *project.Place, storage *project.Storage, policy gate.Policy) *Main {
	return &Main{log, place, storage, policy}
}

// noHistoryError says that main has no runs of what was asked for.
type noHistoryError struct{ error }

// mainlines loads each testbed's history up to this commit's base.
func (h *Main) mainlines(ctx context.Context, w *warehouse.Warehouse, reach baselines.Reach) ([]*baselines.Baseline, error) {
	catalog, err := w.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	testbeds := project.MainlineTestbeds(catalog)
	switch {
	case len(testbeds) == 0:
		return nil, noHistoryError{fmt.Errorf("%s holds no mainline run yet: run or ingest on the main branch first", h.storage)}
	case h.place.Given.Testbed != "" && !slices.Contains(testbeds, h.place.Given.Testbed):
		return nil, noHistoryError{fmt.Errorf("there is no mainline run on the testbed %q: use one of %q", h.place.Given.Testbed, testbeds)}
	case h.place.Given.Testbed != "":
		testbeds = []string{h.place.Given.Testbed}
	}
	var all []*baselines.Baseline
	for _, testbed := range testbeds {
		query := h.place.BaselineQuery(ctx, testbed, &result.Run{Commit: h.place.Commit, Branch: h.place.Branch, Role: h.place.Role, Time: h.place.Given.Time})
		query.Commits = reach.CommitsToRead(catalog, testbed)
		b, err := baselines.Load(ctx, w, query)
		if err != nil {
			return nil, err
		}
		all = append(all, b)
	}
	return all, nil
}

// HasFollowed reports whether this warehouse holds a mainline run of a commit
// that is, for all that git knows, behind the present one.
func (h *Main) HasFollowed(ctx context.Context, commit string) (bool, error) {
	if known := h.place.Repo.Commit(ctx, commit); known != "" && h.place.Repo.MergeBase(ctx, known, h.place.Commit) != known {
		return false, nil
	}
	catalog, err := h.storage.Catalog(ctx)
	stored := slices.ContainsFunc(catalog, func(run result.Run) bool { return run.Role == result.Mainline && run.Commit == commit })
	return stored, err
}

package gatetest

import (
	"context"
	"slices"

	"gatehouse/warehouse/result"
)

// Shelf is a source of baselines in memory.
type Shelf struct {
	Runs    []result.Run
	Decided []result.Decision
}

// Catalog returns every run.
func (s *Shelf) Catalog(context.Context) ([]result.Run, error) { return s.Runs, nil }

// Decisions returns every decision.
func (s *Shelf) Decisions(context.Context) ([]result.Decision, error) { return s.Decided, nil }

// History returns the runs that have these ids, in their order.
func (s *Shelf) History(_ context.Context, ids []string) (result.History, error) {
	var runs []result.Run
	for _, id := range ids {
		runs = append(runs, s.Runs[slices.IndexFunc(s.Runs, func(run result.Run) bool { return run.ID == id })])
	}
	return result.HistoryOf(runs), nil
}

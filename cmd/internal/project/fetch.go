package project

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"sync"
	"time"

	"gatehouse/baselines"
	"gatehouse/gate"
	"gatehouse/warehouse"
	"gatehouse/warehouse/result"
)

const withoutStore = "To go by what is on this machine, pass --store none"

// needingStore words the store's failure for a command that speaks of the whole fleet, where a part must not pass for all.
func needingStore(err error) error {
	if !errors.Is(err, warehouse.ErrStoreUnavailable) {
		return err
	}
	return fmt.Errorf("%w\n%s", err, withoutStore)
}

// FetchAll brings everything in the store, if there is one, into the warehouse.
func (s *Storage) FetchAll(ctx context.Context) error {
	if s.Address == "" {
		return nil
	}
	return needingStore(s.Sync(ctx, warehouse.SyncOptions{FetchOnly: true}))
}

// FetchVerdicts comes after a read, and fails if that one had to do without the store.
func (s *Storage) FetchVerdicts(ctx context.Context, since time.Time) error {
	if s.fleet.link == nil || s.fleet.down != nil {
		return needingStore(s.fleet.down)
	}
	return needingStore(s.fleet.link.FetchVerdicts(ctx, since))
}

// Follow keeps fetching all that is in the store, until stop is called. It calls caughtUp after each attempt.
func (s *Storage) Follow(ctx context.Context, caughtUp func()) (stop func(), err error) {
	if s.Address == "" {
		caughtUp()
		return func() {}, nil
	}
	said := map[string]bool{}
	warn := func(warning error) {
		if !said[warning.Error()] {
			said[warning.Error()] = true
			s.log.Warn(warning)
		}
	}
	link, err := warehouse.NewLink(s.Path, s.Address, warn)
	if err != nil {
		return nil, err
	}
	link.BelongTo(s.project)
	if _, err := os.Stat(s.Path); errors.Is(err, fs.ErrNotExist) {
		if err := s.writeHere(ctx, func(*warehouse.Warehouse) error { return nil }); err != nil {
			return nil, err
		}
	}
	ctx, cancel := context.WithCancel(ctx)
	var following sync.WaitGroup
	following.Go(func() { s.keepFetching(ctx, link, caughtUp) })
	return func() { cancel(); following.Wait() }, nil
}

func (s *Storage) keepFetching(ctx context.Context, link *warehouse.Link, caughtUp func()) {
	for failing := false; ctx.Err() == nil; {
		fetched, _, err := link.Sync(ctx, warehouse.SyncOptions{FetchOnly: true})
		s.tellOfProjects(link)
		if err != nil && !failing && ctx.Err() == nil {
			s.log.Warn(fmt.Errorf("%w\nUntil that is mended, this shows what is on this machine", err))
		} else if err == nil && (failing || fetched != warehouse.Tally{}) {
			s.log.Printf("Fetched %s.", Describe(fetched))
		}
		failing = err != nil
		caughtUp()
		select {
		case <-ctx.Done():
		case <-time.After(freshFor):
		}
	}
}

// CheckWholeFleet fails if the last read had to do without the store.
func (s *Storage) CheckWholeFleet() error { return needingStore(s.fleet.down) }

// ErrNoBaseline is wrapped where the store hides whether there is a baseline, which must not count as a pass.
var ErrNoBaseline = errors.New("the gate could not get its baseline")

// ReadBaselines lets work fill in a gate's input. Without the store, a verdict
// needs the base commit: measured beside the change, or in this machine's copy.
func (s *Storage) ReadBaselines(ctx context.Context, in *gate.Input, testbeds []string, work func(*warehouse.Warehouse) error) error {
	given := *in
	err := s.readShared(ctx, testbeds, func(w *warehouse.Warehouse) error {
		*in = given
		return work(w)
	})
	if err != nil || s.Address == "" {
		return err
	}
	paired := slices.ContainsFunc(given.Runs, func(run result.Run) bool { return run.Role == result.Reference })
	empty := func(b *baselines.Baseline) bool { return len(b.Runs) == 0 }
	behind := func(b *baselines.Baseline) bool { return empty(b) || b.Behind > 0 || b.ByTime }
	switch {
	case s.fleet.down != nil && paired:
		s.noteOnce("store_unavailable", fmt.Sprintf("The base commit was measured instead of main's history, and the newest decisions may be missing: %v.", s.fleet.down))
	case s.fleet.down != nil && slices.ContainsFunc(in.Baselines, behind):
		return fmt.Errorf("%w: %w\n%s", ErrNoBaseline, s.fleet.down, withoutStore)
	case s.fleet.down != nil:
		s.noteOnce("store_unavailable", fmt.Sprintf("The baseline is this runner's copy, which has the base commit but may lack the newest decisions: %v.", s.fleet.down))
	case s.fleet.damage != nil && !paired && slices.ContainsFunc(in.Baselines, empty):
		return fmt.Errorf("%w: %s", ErrNoBaseline, s.fleet.damage[0])
	case s.fleet.damage != nil:
		s.noteOnce("store_damaged", fmt.Sprintf("Some history may be missing: %s.", s.fleet.damage[0]))
	case slices.ContainsFunc(in.Baselines, empty):
		s.noteOnce("store_empty", fmt.Sprintf("The store %s has no baseline for this. If main has been measured, check its address and the testbed's name.", s.Address))
	}
	return nil
}

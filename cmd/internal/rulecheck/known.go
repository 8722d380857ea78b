package rulecheck

import (
	"context"
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"time"

	"gatehouse/baselines/fitting"
	"gatehouse/cmd/internal/project"
	"gatehouse/runners/suitefile"
	"gatehouse/warehouse"
	"gatehouse/warehouse/result"
)

// series is one that has been measured somewhere.
type series struct {
	result.Series
	testbed, restates string
	better            result.Direction
	worked            bool
}

// known is what has been measured.
type known struct {
	series   []series
	suites   map[string]bool // that have been measured whole, and worked
	mainline bool            // some of it on main
}

func (k *known) add(history result.History) {
	if k.suites == nil {
		k.suites = map[string]bool{}
	}
	for _, track := range history.Tracks {
		worked := map[string]bool{} // by testbed
		for i, at := range track.Runs {
			run, ok := &history.Runs[at], !math.IsNaN(track.Values[i])
			worked[run.Testbed] = worked[run.Testbed] || ok
			k.mainline = k.mainline || run.Role == result.Mainline
			if ok && run.Environment[result.PartialKey] == "" {
				k.suites[run.Suite] = true
			}
		}
		for testbed, ok := range worked {
			k.series = append(k.series, series{track.Series, testbed, track.Restates, track.Better, ok})
		}
	}
}

func (k *known) matching(selector result.Selector) (found []series) {
	for _, s := range k.series {
		if selector.Matches(s.testbed, s.Series) {
			found = append(found, s)
		}
	}
	return found
}

// unmeasured lists the suites whose series are not known. Where results come
// from other sources too and main has none yet, a suite with no definition stands for those.
func (k *known) unmeasured(defined map[string]suitefile.Suite) (suites []suitefile.Suite) {
	for name, suite := range defined {
		if !k.suites[name] {
			suites = append(suites, suite)
		}
	}
	if fromElsewhere := len(k.suites) > len(defined)-len(suites); fromElsewhere && !k.mainline {
		suites = append(suites, suitefile.Suite{})
	}
	return suites
}

func storedHere(ctx context.Context, storage *project.Storage) (history result.History, err error) {
	err = storage.ReadHere(ctx, func(w *warehouse.Warehouse) (err error) {
		history, err = project.NewestRuns(ctx, w, fitting.Window)
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return history, err
}

// storePatience keeps a warning from holding a job up.
const storePatience = 30 * time.Second

// storedByFleet fetches into a warehouse of its own, since a runner follows every testbed of which it holds a run.
func storedByFleet(ctx context.Context, storage *project.Storage) (history result.History, _ error) {
	if storage.Address == "" {
		return history, nil
	}
	ctx, cancel := context.WithTimeout(ctx, storePatience)
	defer cancel()
	dir, err := os.MkdirTemp("", "gatehouse-rules-")
	if err != nil {
		return history, err
	}
	defer os.RemoveAll(dir)
	link, err := warehouse.NewLink(filepath.Join(dir, "fleet.duckdb"), storage.Address, func(error) {})
	if err == nil {
		err = link.Refresh(ctx)
	}
	if errors.Is(err, warehouse.ErrStoreNotStarted) {
		return history, nil
	} else if err != nil {
		return history, err
	}
	w, err := link.OpenReadOnly(ctx)
	if err != nil {
		return history, err
	}
	history, err = project.NewestRuns(ctx, w, 1)
	return history, errors.Join(err, w.Close())
}

package warehouse

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"iter"
	"time"

	"gatehouse/warehouse/result"
)

// newRun is a run on its way into the tables.
type newRun struct {
	*result.Run
	key        int32
	id, digest string
	loadedAt   time.Time
	seriesKeys []int32 // one for each result
}

// Store adds runs, all of them or none, and returns how many were new. Each
// needs a testbed, a role and normalized results. A run that is stored already
// changes nothing; one whose id is taken by other content is an error.
func (w *Warehouse) Store(ctx context.Context, runs ...result.Run) (added int, err error) {
	return w.StoreAll(ctx, func(yield func(result.Run, error) bool) {
		for _, run := range runs {
			if !yield(run, nil) {
				return
			}
		}
	})
}

// StoreAll is Store for more runs than fit in memory. An error among them is
// returned as it is, and nothing is stored.
func (w *Warehouse) StoreAll(ctx context.Context, runs iter.Seq2[result.Run, error]) (added int, err error) {
	const resultsAtOnce = 50_000
	err = w.db.Transact(ctx, func() error {
		l, err := w.newLoader(ctx)
		if err != nil {
			return err
		}
		var fresh []newRun
		results := 0
		for run, err := range runs {
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return err
			}
			switch admitted, err := l.admit(&run); {
			case err != nil:
				return err
			case admitted.Run != nil:
				fresh, results, added = append(fresh, admitted), results+len(run.Results), added+1
			}
			if results >= resultsAtOnce {
				if err := l.append(fresh); err != nil {
					return err
				}
				fresh, results = nil, 0
			}
		}
		return l.append(fresh)
	})
	if err != nil {
		return 0, err
	}
	return added, nil
}

// loader knows the identities that are taken.
type loader struct {
	*Warehouse
	digests             map[string]string // by id
	series              map[string]int32  // keys by identity
	lastRun, lastSeries int32
	clock               time.Time
}

func (w *Warehouse) newLoader(ctx context.Context) (*loader, error) {
	l := &loader{Warehouse: w, digests: map[string]string{}, series: map[string]int32{}, clock: time.Now().UTC()}
	err := w.db.Each(ctx, func(rows *sql.Rows) error {
		var id, digest string
		var key int32
		err := rows.Scan(&id, &digest, &key)
		l.digests[id], l.lastRun = digest, max(l.lastRun, key)
		return err
	}, "SELECT id, digest, key FROM storage.runs")
	if err != nil {
		return nil, err
	}
	return l, w.db.Each(ctx, func(rows *sql.Rows) error {
		var identity string
		var key int32
		err := rows.Scan(&identity, &key)
		l.series[identity], l.lastSeries = key, max(l.lastSeries, key)
		return err
	}, "SELECT identity, key FROM storage.series")
}

// admit returns the zero value for a run that is stored already.
func (l *loader) admit(run *result.Run) (newRun, error) {
	id, digest := run.Identity()
	if run.Testbed == "" || run.Role == "" {
		return newRun{}, fmt.Errorf("run %q needs a testbed and a role", id)
	}
	if err := run.Check(); err != nil {
		return newRun{}, fmt.Errorf("run %q: %w", id, err)
	}
	switch stored, taken := l.digests[id]; {
	case taken && stored != digest:
		return newRun{}, &ConflictError{Run: id}
	case taken:
		return newRun{}, nil
	}
	// A microsecond apart, runs keep their order in every warehouse that they reach.
	l.digests[id], l.lastRun, l.clock = digest, l.lastRun+1, l.clock.Add(time.Microsecond)
	return newRun{Run: run, key: l.lastRun, id: id, digest: digest, loadedAt: l.clock}, nil
}

func (l *loader) append(runs []newRun) error {
	for _, step := range []func([]newRun) error{l.appendSeries, l.appendRuns, l.appendResults, l.appendRawValues, l.appendConditions} {
		if err := step(runs); err != nil {
			return fmt.Errorf("store runs: %w", err)
		}
	}
	return nil
}

// ConflictError says that a run's id is taken.
type ConflictError struct {
	Run string
}

func (e *ConflictError) Error() string {
	return fmt.Sprintf("the id %q is taken by a run with other results, or another commit, time, testbed or role: runs never change, so give this one a new id", e.Run)
}

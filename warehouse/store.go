package warehouse

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"gatehouse/warehouse/internal/database"
	"gatehouse/warehouse/result"
)

// newRun is a run on its way into the tables.
type newRun struct {
	*result.Run
	key        int32
	id, digest string
	seriesKeys []int32 // one for each result
}

// Store adds runs, all of them or none, and returns how many were new. Each
// needs a testbed, a role and normalized results. A run that is stored already
// changes nothing; one whose id is taken by other content is an error.
func (w *Warehouse) Store(ctx context.Context, runs ...result.Run) (added int, err error) {
	fresh, err := w.notStored(ctx, runs)
	if err != nil || len(fresh) == 0 {
		return 0, err
	}
	err = w.db.Transact(ctx, func() error {
		if err := w.assignSeries(ctx, fresh); err != nil {
			return err
		}
		return errors.Join(w.appendRuns(fresh), w.appendResults(fresh), w.appendRawValues(fresh), w.appendConditions(fresh))
	})
	if err != nil {
		return 0, fmt.Errorf("store runs: %w", err)
	}
	return len(fresh), nil
}

func (w *Warehouse) notStored(ctx context.Context, runs []result.Run) ([]newRun, error) {
	digests, lastKey := map[string]string{}, int32(0)
	err := w.db.Each(ctx, func(rows *sql.Rows) error {
		var id, digest string
		var key int32
		err := rows.Scan(&id, &digest, &key)
		digests[id], lastKey = digest, max(lastKey, key)
		return err
	}, "SELECT id, digest, key FROM storage.runs")
	if err != nil {
		return nil, err
	}
	var fresh []newRun
	for i := range runs {
		run := &runs[i]
		id, digest := run.Identity()
		if run.Testbed == "" || run.Role == "" {
			return nil, fmt.Errorf("run %q needs a testbed and a role", id)
		}
		if err := run.Check(); err != nil {
			return nil, fmt.Errorf("run %q: %w", id, err)
		}
		if stored, taken := digests[id]; !taken {
			lastKey++
			digests[id], fresh = digest, append(fresh, newRun{Run: run, key: lastKey, id: id, digest: digest})
		} else if stored != digest {
			return nil, &ConflictError{Run: id}
		}
	}
	return fresh, nil
}

// ConflictError says that a run's id is taken.
type ConflictError struct {
	Run string
}

func (e *ConflictError) Error() string {
	return fmt.Sprintf("the id %q is taken by a run with other results, or another commit, time, testbed or role: runs never change, so give this one a new id", e.Run)
}

func (w *Warehouse) assignSeries(ctx context.Context, runs []newRun) error {
	keys, lastKey := map[string]int32{}, int32(0)
	err := w.db.Each(ctx, func(rows *sql.Rows) error {
		var identity string
		var key int32
		err := rows.Scan(&identity, &key)
		keys[identity], lastKey = key, max(lastKey, key)
		return err
	}, "SELECT identity, key FROM storage.series")
	if err != nil {
		return err
	}
	return w.db.Append("series", func(add database.Adder) {
		for i := range runs {
			run := &runs[i]
			run.seriesKeys = make([]int32, len(run.Results))
			for j := range run.Results {
				series := run.Results[j].Series
				identity := series.Key()
				if _, known := keys[identity]; !known {
					lastKey++
					keys[identity] = lastKey
					add(lastKey, identity, series.Benchmark, database.ToMap(series.Params), series.Metric)
				}
				run.seriesKeys[j] = keys[identity]
			}
		}
	})
}

func (w *Warehouse) appendRuns(runs []newRun) error {
	now, text := time.Now().UTC(), database.NullIfZero[string]
	return w.db.Append("runs", func(add database.Adder) {
		for _, run := range runs {
			devices := make([]any, len(run.Devices))
			for i, device := range run.Devices {
				devices[i] = map[string]any{"model": device.Model, "host": text(device.Host), "id": text(device.ID)}
			}
			add(run.key, run.id, run.digest, text(run.Suite), text(run.Commit), text(run.Branch),
				database.NullIfZero(run.Time.UTC()), now, run.Testbed, string(run.Role),
				database.NullIfZero(int64(run.PullRequest)), text(run.Job), database.NullIfZero(int64(run.Attempt)),
				text(run.Host), devices, database.ToMap(run.Environment))
		}
	})
}

func (w *Warehouse) appendResults(runs []newRun) error {
	text := database.NullIfZero[string]
	return w.appendPerResult("results", runs, func(add database.Adder, run, series int32, res *result.Result) {
		var value, outliers, cv, from, to any
		if res.Value != nil {
			value = *res.Value
		}
		if res.Span != (result.Span{}) {
			from, to = res.Span.From, res.Span.To
		}
		spread := res.Spread()
		if spread.Samples > 1 {
			outliers, cv = int32(spread.Outliers), spread.CV
		}
		add(run, series, res.Unit, text(string(res.Better)), text(res.Restates), string(res.Outcome), text(res.Message),
			value, int32(spread.Samples), outliers, cv, from, to, text(res.Disturbed))
	})
}

func (w *Warehouse) appendConditions(runs []newRun) error {
	return w.db.Append("conditions", func(add database.Adder) {
		for _, run := range runs {
			conditions := run.Conditions
			if len(conditions) == 0 {
				conditions = result.Summarize(run.Telemetry)
			}
			for _, c := range conditions {
				add(run.key, c.Source, c.Signal, c.Mean, c.Min, c.Max)
			}
		}
	})
}

func (w *Warehouse) appendRawValues(runs []newRun) error {
	return errors.Join(
		w.appendPerResult("samples", runs, func(add database.Adder, run, series int32, res *result.Result) {
			if len(res.Samples)+len(res.Warmup) > 0 {
				add(run, series, res.Samples, res.Warmup)
			}
		}),
		w.appendPerResult("curves", runs, func(add database.Adder, run, series int32, res *result.Result) {
			if len(res.Curve.X) > 0 {
				add(run, series, res.Curve.Axis, res.Curve.X, res.Curve.Y)
			}
		}),
		w.db.Append("telemetry", func(add database.Adder) {
			for _, run := range runs {
				for _, reading := range run.Telemetry {
					add(run.key, reading.Seconds, reading.Source, reading.Signal, reading.Value)
				}
			}
		}))
}

func (w *Warehouse) appendPerResult(table string, runs []newRun, row func(add database.Adder, run, series int32, res *result.Result)) error {
	return w.db.Append(table, func(add database.Adder) {
		for _, run := range runs {
			for i := range run.Results {
				row(add, run.key, run.seriesKeys[i], &run.Results[i])
			}
		}
	})
}

package warehouse

import (
	"errors"

	"gatehouse/warehouse/internal/database"
	"gatehouse/warehouse/result"
)

func (l *loader) appendSeries(runs []newRun) error {
	return l.db.Append("series", func(add database.Adder) {
		for i := range runs {
			run := &runs[i]
			run.seriesKeys = make([]int32, len(run.Results))
			for j := range run.Results {
				series := run.Results[j].Series
				identity := series.Key()
				if _, known := l.series[identity]; !known {
					l.lastSeries++
					l.series[identity] = l.lastSeries
					add(l.lastSeries, identity, series.Benchmark, database.ToMap(series.Params), series.Metric)
				}
				run.seriesKeys[j] = l.series[identity]
			}
		}
	})
}

func (w *Warehouse) appendRuns(runs []newRun) error {
	text := database.NullIfZero[string]
	return w.db.Append("runs", func(add database.Adder) {
		for _, run := range runs {
			devices := make([]any, len(run.Devices))
			for i, device := range run.Devices {
				devices[i] = map[string]any{"model": device.Model, "host": text(device.Host), "id": text(device.ID)}
			}
			add(run.key, run.id, run.digest, text(run.Suite), text(run.Commit), text(run.Branch),
				database.NullIfZero(run.Time.UTC()), run.loadedAt, run.Testbed, string(run.Role),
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

package warehouse

import (
	"cmp"
	"database/sql/driver"
	"errors"
	"math"

	"gatehouse/warehouse/internal/database"
	"gatehouse/warehouse/result"
)

func (w *Warehouse) appendSeries(runs []newRun) error {
	return w.db.Append("series", func(add database.Adder) {
		for _, run := range runs {
			for _, i := range run.newSeries {
				series := run.Results[i].Series
				add(run.seriesKeys[i], series.Key(), series.Benchmark, database.ToMap(series.Params), series.Metric)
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

func (w *Warehouse) appendLabels(runs []newRun) error {
	text := database.NullIfZero[string]
	return w.db.Append("labels", func(add database.Adder) {
		for _, run := range runs {
			for _, i := range run.newLabels {
				l := labelOf(&run.Results[i])
				add(run.labelKeys[i], l.unit, text(l.better), text(l.restates), l.outcome, text(l.message), text(l.disturbed))
			}
		}
	})
}

// The driver calls into C for each NULL, so they go as numbers, and this puts them back.
const withNulls = `SELECT run, series, label, nullif(value, 'NaN'), samples, if(samples > 1, outliers, NULL), if(samples > 1, cv, NULL),
	if(start = 0 AND stop = 0, NULL, start), if(start = 0 AND stop = 0, NULL, stop) FROM appended_data`

func (w *Warehouse) appendFigures(runs []newRun) error {
	whole, fraction := database.Integer, database.Double
	columns := []database.Column{whole("run"), whole("series"), whole("label"), fraction("value"),
		whole("samples"), whole("outliers"), fraction("cv"), fraction("start"), fraction("stop")}
	return w.db.AppendThrough("figures", withNulls, columns, func(add database.Adder) {
		row, none := make([]driver.Value, len(columns)), new(math.NaN())
		for _, run := range runs {
			row[0] = run.key
			for i := range run.Results {
				res := &run.Results[i]
				spread := res.Spread()
				row[1], row[2], row[3] = run.seriesKeys[i], run.labelKeys[i], *cmp.Or(res.Value, none)
				row[4], row[5], row[6], row[7], row[8] = spread.Samples, spread.Outliers, spread.CV, res.Span.From, res.Span.To
				add(row...)
			}
		}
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

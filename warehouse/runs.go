package warehouse

import (
	"context"
	"database/sql"
	"fmt"
	"strconv"
	"strings"

	"github.com/duckdb/duckdb-go/v2"

	"gatehouse/warehouse/internal/database"
	"gatehouse/warehouse/result"
)

// selection is a list of runs and the way to find their rows.
type selection struct {
	runs     []result.Run
	keys     []int32       // of those runs
	position map[int32]int // by key
	filter   string        // a condition on the column "run"
}

func (w *Warehouse) selectRuns(ctx context.Context, ids []string, raw bool) (selection, error) {
	s := selection{runs: []result.Run{}, position: map[int32]int{}, filter: "false"}
	if err := w.fetch(ctx, ids, raw); err != nil || len(ids) == 0 {
		return s, err
	}
	found, keyOf, h := make(map[string]result.Run, len(ids)), make(map[string]int32, len(ids)), headers{}
	err := w.db.Each(ctx, func(rows *sql.Rows) error {
		var key int32
		var environment duckdb.OrderedMap
		run, err := h.scan(rows, &key, &environment)
		run.Environment = database.FromMap(environment)
		found[run.ID], keyOf[run.ID] = run, key
		return err
	}, "SELECT "+headerColumns+", key, environment FROM storage.runs WHERE id IN (SELECT unnest(?::VARCHAR[]))", ids)
	if err != nil {
		return s, err
	}
	var keys []string
	for _, id := range ids {
		if key, ok := keyOf[id]; ok {
			s.position[key], s.runs, s.keys, keys = len(s.runs), append(s.runs, found[id]), append(s.keys, key), append(keys, strconv.Itoa(int(key)))
		} else if w.link == nil {
			return s, fmt.Errorf("no run has the id %q: the view runs lists them", id)
		}
	}
	if keys == nil {
		return s, nil
	}
	// Literal keys let DuckDB skip the row groups of all other runs.
	s.filter = "run IN (" + strings.Join(keys, ",") + ")"
	return s, w.db.Each(ctx, func(rows *sql.Rows) error {
		var key int32
		var c result.Condition
		err := rows.Scan(&key, &c.Source, &c.Signal, &c.Mean, &c.Min, &c.Max)
		run := &s.runs[s.position[key]]
		run.Conditions = append(run.Conditions, c)
		return err
	}, "SELECT run, source, signal, mean, min, max FROM storage.conditions WHERE "+s.filter+" ORDER BY rowid")
}

// Runs returns the runs with these ids, whole and in that order. A result whose
// samples were pruned still has their Spread.
func (w *Warehouse) Runs(ctx context.Context, ids ...string) ([]result.Run, error) {
	s, err := w.selectRuns(ctx, ids, true)
	if err != nil {
		return nil, err
	}
	err = w.db.Each(ctx, func(rows *sql.Rows) error {
		var (
			key                    int32
			res                    result.Result
			spread                 result.Spread
			params                 duckdb.OrderedMap
			measured, warmup, x, y []any
		)
		err := rows.Scan(&key, &res.Benchmark, &params, &res.Metric, &res.Unit, &res.Better, &res.Restates, &res.Outcome,
			&res.Message, &res.Value, &res.Span.From, &res.Span.To, &res.Disturbed,
			&spread.Samples, &spread.Outliers, &spread.CV, &measured, &warmup, &res.Curve.Axis, &x, &y)
		res.Params = database.FromMap(params)
		res.Samples, res.Warmup = database.FromList[float64](measured), database.FromList[float64](warmup)
		if res.Samples == nil {
			res.Pruned = spread
		}
		res.Curve.X, res.Curve.Y = database.FromList[float64](x), database.FromList[float64](y)
		run := &s.runs[s.position[key]]
		run.Results = append(run.Results, res)
		return err
	}, `SELECT run, benchmark, params, metric, unit, coalesce(better, ''), coalesce(restates, ''), outcome, coalesce(message, ''), value,
			coalesce(from_seconds, 0), coalesce(to_seconds, 0), coalesce(disturbed, ''), r.samples, coalesce(outliers, 0), coalesce(cv, 0),
			coalesce(measured, []), coalesce(warmup, []), coalesce(axis, ''), coalesce(x, []), coalesce(y, [])
		FROM storage.results r JOIN storage.series s ON s.key = r.series
		LEFT JOIN storage.samples USING (run, series) LEFT JOIN storage.curves USING (run, series)
		WHERE `+s.filter+" ORDER BY r.rowid")
	if err != nil {
		return nil, err
	}
	err = w.db.Each(ctx, func(rows *sql.Rows) error {
		var key int32
		var reading result.Reading
		err := rows.Scan(&key, &reading.Seconds, &reading.Source, &reading.Signal, &reading.Value)
		run := &s.runs[s.position[key]]
		run.Telemetry = append(run.Telemetry, reading)
		return err
	}, "SELECT run, seconds, source, signal, value FROM storage.telemetry WHERE "+s.filter+" ORDER BY rowid")
	return s.runs, err
}

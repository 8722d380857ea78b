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

// Catalog lists every stored run, oldest first, without its results, devices,
// environment and conditions. A run that stated no time has the time of its loading.
func (w *Warehouse) Catalog(ctx context.Context) ([]result.Run, error) {
	var runs []result.Run
	err := w.db.Each(ctx, func(rows *sql.Rows) error {
		var run result.Run
		err := rows.Scan(headerFields(&run)...)
		runs = append(runs, run)
		return err
	}, "SELECT "+headerColumns+" FROM storage.runs ORDER BY time, key")
	return runs, err
}

const headerColumns = `id, coalesce(suite, ''), coalesce(commit, ''), coalesce(branch, ''), coalesce(stated_time, loaded_at) AS time,
	testbed, role, coalesce(pull_request, 0), coalesce(job, ''), coalesce(attempt, 0), coalesce(host, '')`

func headerFields(run *result.Run) []any {
	return []any{&run.ID, &run.Suite, &run.Commit, &run.Branch, &run.Time, &run.Testbed, &run.Role, &run.PullRequest, &run.Job, &run.Attempt, &run.Host}
}

// selection is a list of runs and the way to find their rows.
type selection struct {
	runs     []result.Run
	position map[int32]int // by key
	filter   string        // a condition on the column "run"
}

func (w *Warehouse) selectRuns(ctx context.Context, ids []string) (selection, error) {
	s := selection{runs: make([]result.Run, len(ids)), position: map[int32]int{}, filter: "false"}
	if len(ids) == 0 {
		return s, nil
	}
	wanted := make(map[string]int, len(ids))
	for i, id := range ids {
		wanted[id] = i
	}
	var keys []string
	err := w.db.Each(ctx, func(rows *sql.Rows) error {
		var (
			run         result.Run
			key         int32
			devices     duckdb.Composite[[]result.Device]
			environment duckdb.OrderedMap
		)
		if err := rows.Scan(append(headerFields(&run), &key, &devices, &environment)...); err != nil {
			return err
		}
		if run.Environment = database.FromMap(environment); len(devices.Get()) > 0 {
			run.Devices = devices.Get()
		}
		s.runs[wanted[run.ID]], s.position[key], keys = run, wanted[run.ID], append(keys, strconv.Itoa(int(key)))
		return nil
	}, "SELECT "+headerColumns+", key, devices, environment FROM storage.runs WHERE id IN (SELECT unnest(?::VARCHAR[]))", ids)
	if err != nil {
		return s, err
	}
	for _, id := range ids {
		if s.runs[wanted[id]].ID == "" {
			return s, fmt.Errorf("no run has the id %q", id)
		}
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

// Runs returns the runs with these ids, whole and in that order.
func (w *Warehouse) Runs(ctx context.Context, ids ...string) ([]result.Run, error) {
	s, err := w.selectRuns(ctx, ids)
	if err != nil {
		return nil, err
	}
	err = w.db.Each(ctx, func(rows *sql.Rows) error {
		var (
			key                    int32
			res                    result.Result
			params                 duckdb.OrderedMap
			measured, warmup, x, y []any
		)
		err := rows.Scan(&key, &res.Benchmark, &params, &res.Metric, &res.Unit, &res.Better, &res.Restates, &res.Outcome,
			&res.Message, &res.Value, &res.Span.From, &res.Span.To, &res.Disturbed, &measured, &warmup, &res.Curve.Axis, &x, &y)
		res.Params = database.FromMap(params)
		res.Samples, res.Warmup = database.FromList[float64](measured), database.FromList[float64](warmup)
		res.Curve.X, res.Curve.Y = database.FromList[float64](x), database.FromList[float64](y)
		run := &s.runs[s.position[key]]
		run.Results = append(run.Results, res)
		return err
	}, `SELECT run, benchmark, params, metric, unit, coalesce(better, ''), coalesce(restates, ''), outcome, coalesce(message, ''), value,
			coalesce(from_seconds, 0), coalesce(to_seconds, 0), coalesce(disturbed, ''),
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

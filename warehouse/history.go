package warehouse

import (
	"cmp"
	"context"
	"database/sql"
	"slices"

	"github.com/duckdb/duckdb-go/v2"

	"gatehouse/warehouse/internal/database"
	"gatehouse/warehouse/result"
)

// History returns each series' values over the runs with these ids, in that
// order. It reads no raw samples.
func (w *Warehouse) History(ctx context.Context, ids []string) (result.History, error) {
	s, err := w.selectRuns(ctx, ids)
	if err != nil {
		return result.History{}, err
	}
	history := result.History{Runs: s.runs}
	err = w.db.Each(ctx, func(rows *sql.Rows) error {
		var (
			track                        result.Track
			params                       duckdb.OrderedMap
			keys, values, cvs, disturbed []any
		)
		if err := rows.Scan(&track.Benchmark, &params, &track.Metric, &track.Unit, &track.Better, &track.Restates, &keys, &values, &cvs, &disturbed); err != nil {
			return err
		}
		track.Params = database.FromMap(params)
		for _, i := range s.inOrder(keys) {
			track.Runs = append(track.Runs, s.position[keys[i].(int32)])
			track.Values, track.CVs = append(track.Values, values[i].(float64)), append(track.CVs, cvs[i].(float64))
		}
		for _, i := range s.inOrder(disturbed) {
			track.Disturbed = append(track.Disturbed, s.position[disturbed[i].(int32)])
		}
		history.Tracks = append(history.Tracks, track)
		return nil
	}, `SELECT benchmark, params, metric, unit, coalesce(better, ''), coalesce(restates, ''), runs, "values", cvs, coalesce(disturbed, [])
		FROM (SELECT series, unit, arg_max(better, run) AS better, arg_max_null(restates, run) AS restates,
				list(run) AS runs, list(coalesce(value, 'NaN')) AS "values", list(coalesce(cv, 'NaN')) AS cvs,
				list(run) FILTER (disturbed IS NOT NULL) AS disturbed
			FROM storage.results WHERE `+s.filter+` GROUP BY series, unit)
		JOIN storage.series s ON s.key = series ORDER BY series, unit`)
	return history, err
}

// inOrder lists the indexes of keys by their runs' places in the selection.
func (s selection) inOrder(keys []any) []int {
	order, places := make([]int, len(keys)), make([]int, len(keys))
	for i, key := range keys {
		order[i], places[i] = i, s.position[key.(int32)]
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(places[a], places[b]) })
	return order
}

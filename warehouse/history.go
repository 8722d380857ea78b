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
	s, err := w.selectRuns(ctx, ids, false)
	if err != nil || len(s.runs) == 0 {
		return result.History{Runs: s.runs}, err
	}
	history := result.History{Runs: s.runs}
	err = w.db.Each(ctx, func(rows *sql.Rows) error {
		var (
			track                          result.Track
			params                         duckdb.OrderedMap
			places, values, cvs, disturbed []any
		)
		if err := rows.Scan(&track.Benchmark, &params, &track.Metric, &track.Unit, &track.Better, &track.Restates, &places, &values, &cvs, &disturbed); err != nil {
			return err
		}
		track.Params = database.FromMap(params)
		for _, i := range ascending(places) {
			track.Runs = append(track.Runs, int(places[i].(int64)))
			track.Values, track.CVs = append(track.Values, values[i].(float64)), append(track.CVs, cvs[i].(float64))
		}
		for _, i := range ascending(disturbed) {
			track.Disturbed = append(track.Disturbed, int(disturbed[i].(int64)))
		}
		history.Tracks = append(history.Tracks, track)
		return nil
	}, `SELECT benchmark, params, metric, unit, coalesce(better, ''), coalesce(restates, ''), places, "values", cvs, coalesce(disturbed, [])
		FROM (SELECT series, unit, arg_max(better, place) AS better, arg_max_null(restates, place) AS restates,
				list(place) AS places, list(coalesce(value, 'NaN')) AS "values", list(coalesce(cv, 'NaN')) AS cvs,
				list(place) FILTER (disturbed IS NOT NULL) AS disturbed
			FROM storage.results JOIN (SELECT unnest($1::INTEGER[]) AS run, unnest(range(len($1::INTEGER[]))) AS place) USING (run)
			WHERE `+s.filter+` GROUP BY series, unit)
		JOIN storage.series s ON s.key = series ORDER BY series, unit`, s.keys)
	return history, err
}

// ascending lists the indexes of places, by their values.
func ascending(places []any) []int {
	order := make([]int, len(places))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(places[a].(int64), places[b].(int64)) })
	return order
}

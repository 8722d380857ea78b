package warehouse

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"math"
	"slices"

	"github.com/duckdb/duckdb-go/v2"

	"gatehouse/warehouse/internal/database"
	"gatehouse/warehouse/result"
)

// Only numbers are gathered, into one row for each series and label: texts, and
// a row for each result, would each take longer than the rest together.
const historyQuery = `SELECT series, benchmark, params, metric, unit, coalesce(better, ''), coalesce(restates, ''), disturbed IS NOT NULL,
		runs, "values", if(spreads > 0, cvs, [])
	FROM (SELECT series, label, list(run) AS runs, list(coalesce(value, 'NaN')) AS "values", list(coalesce(cv, 'NaN')) AS cvs, count(cv) AS spreads
		FROM storage.figures WHERE run BETWEEN %d AND %d AND %s GROUP BY series, label)
	JOIN storage.series s ON s.key = series JOIN storage.labels l ON l.key = label`

// stretch is the results of one series that have one label.
type stretch struct {
	key               int32 // of the series
	track             result.Track
	disturbed         bool
	runs, values, cvs []any
}

// History returns each series' values over the runs with these ids, in that
// order. It reads no raw samples.
func (w *Warehouse) History(ctx context.Context, ids []string) (result.History, error) {
	s, err := w.selectRuns(ctx, ids, false)
	if err != nil || len(s.runs) == 0 {
		return result.History{Runs: s.runs}, err
	}
	var stretches []*stretch
	err = w.db.Each(ctx, func(rows *sql.Rows) error {
		var params duckdb.OrderedMap
		part := &stretch{}
		t := &part.track
		err := rows.Scan(&part.key, &t.Benchmark, &params, &t.Metric, &t.Unit, &t.Better, &t.Restates, &part.disturbed, &part.runs, &part.values, &part.cvs)
		t.Params, stretches = database.FromMap(params), append(stretches, part)
		return err
	}, fmt.Sprintf(historyQuery, slices.Min(s.keys), slices.Max(s.keys), s.filter))
	if err != nil {
		return result.History{}, err
	}
	byTrack := func(a, b *stretch) int {
		return cmp.Or(cmp.Compare(a.key, b.key), cmp.Compare(a.track.Unit, b.track.Unit))
	}
	slices.SortFunc(stretches, byTrack)
	history, points := result.History{Runs: s.runs}, make([]point, len(s.runs))
	for len(stretches) > 0 {
		end := 1
		for end < len(stretches) && byTrack(stretches[0], stretches[end]) == 0 {
			end++
		}
		history.Tracks, stretches = append(history.Tracks, s.join(stretches[:end], points)), stretches[end:]
	}
	return history, nil
}

// point is where a run's result stands in a stretch.
type point struct {
	*stretch
	at int
}

// join puts the stretches of one track in the order of the runs. Points is room for one of each run.
func (s selection) join(stretches []*stretch, points []point) result.Track {
	clear(points)
	count := 0
	for _, part := range stretches {
		for at, run := range part.runs {
			points[s.position[run.(int32)]] = point{part, at}
		}
		count += len(part.runs)
	}
	track := stretches[0].track
	track.Better, track.Runs, track.Values, track.CVs = "", make([]int, 0, count), make([]float64, 0, count), make([]float64, 0, count)
	for place, p := range points {
		if p.stretch == nil {
			continue
		}
		cv := math.NaN()
		if len(p.cvs) > 0 {
			cv = p.cvs[p.at].(float64)
		}
		track.Better, track.Restates = cmp.Or(p.track.Better, track.Better), p.track.Restates
		track.Runs, track.Values, track.CVs = append(track.Runs, place), append(track.Values, p.values[p.at].(float64)), append(track.CVs, cv)
		if p.disturbed {
			track.Disturbed = append(track.Disturbed, place)
		}
	}
	return track
}

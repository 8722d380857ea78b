package result

import (
	"cmp"
	"math"
)

// History is what a list of runs found, turned round so that each series'
// values stand together.
type History struct {
	Runs   []Run // without their results
	Tracks []Track
}

// Track is one series' values in one unit, in the order of a History's runs.
type Track struct {
	Series
	Unit      string
	Better    Direction // as the last run gave it
	Restates  string
	Runs      []int     // indexes into History.Runs
	Values    []float64 // NaN where the benchmark did not work
	CVs       []float64 // of each run's samples; NaN where it had under two
	Disturbed []int     // the indexes into History.Runs at which the result was disturbed, ascending
}

// HistoryOf turns whole runs round into a History.
func HistoryOf(runs []Run) History {
	var history History
	index := map[[2]string]int{}
	for i, run := range runs {
		for j := range run.Results {
			res := &run.Results[j]
			key := [2]string{res.Key(), res.Unit}
			if _, known := index[key]; !known {
				index[key] = len(history.Tracks)
				history.Tracks = append(history.Tracks, Track{Series: res.Series, Unit: res.Unit})
			}
			value, cv := math.NaN(), math.NaN()
			if res.Value != nil {
				value = *res.Value
			}
			if spread := res.Spread(); spread.Samples > 1 {
				cv = spread.CV
			}
			track := &history.Tracks[index[key]]
			track.Better, track.Restates = cmp.Or(res.Better, track.Better), res.Restates
			track.Runs, track.Values, track.CVs = append(track.Runs, i), append(track.Values, value), append(track.CVs, cv)
			if res.Disturbed != "" {
				track.Disturbed = append(track.Disturbed, i)
			}
		}
		if len(run.Conditions) == 0 {
			run.Conditions = Summarize(run.Telemetry)
		}
		run.Results, run.Telemetry = nil, nil
		history.Runs = append(history.Runs, run)
	}
	return history
}

package explorer

import (
	"cmp"
	"maps"
	"slices"

	"gatehouse/baselines/trends"
	"gatehouse/warehouse/result"
)

// trend is the history of one benchmark on one testbed.
type trend struct {
	testbed, benchmark string
	tracks             map[[2]string]*track // by series and unit
	newest             *entry
	slowdowns          []trends.Slowdown // nil until it is asked for, and after a change
}

type track struct {
	result.Series
	unit      string
	better    result.Direction
	restates  string
	runs      []*entry
	values    []float64
	disturbed []*entry
}

func (l *library) extendTrends(from *result.Track, entries []*entry) {
	type destination struct {
		*trend
		*track
	}
	byTestbed := map[string]destination{}
	for i, index := range from.Runs {
		run := entries[index]
		if run.tuning || from.Metric == result.SuiteMetric {
			continue
		}
		to, known := byTestbed[run.Testbed]
		if !known {
			to.trend, to.track = l.trackFor(run, from)
			byTestbed[run.Testbed] = to
		}
		to.runs, to.values = append(to.runs, run), append(to.values, from.Values[i])
		if _, found := slices.BinarySearch(from.Disturbed, index); found {
			to.disturbed = append(to.disturbed, run)
		}
		if run.order > to.newest.order {
			to.newest = run
		}
	}
}

func (l *library) trackFor(run *entry, from *result.Track) (*trend, *track) {
	key, series := keyOf(run.Testbed, from.Benchmark), [2]string{from.Key(), from.Unit}
	if l.trends[key] == nil {
		l.trends[key] = &trend{testbed: run.Testbed, benchmark: from.Benchmark, tracks: map[[2]string]*track{}, newest: run}
	}
	t := l.trends[key]
	t.slowdowns = nil
	if t.tracks[series] == nil {
		t.tracks[series] = &track{Series: from.Series, unit: from.Unit}
	}
	t.tracks[series].better, t.tracks[series].restates = from.Better, from.Restates
	return t, t.tracks[series]
}

type trendDocument struct {
	Runs     []string        `json:"runs"`               // their keys
	Excluded []int           `json:"excluded,omitempty"` // indexes into Runs
	Tracks   []trackDocument `json:"tracks"`
}

type trackDocument struct {
	Params    pairs            `json:"params"`
	Metric    string           `json:"metric"`
	Unit      string           `json:"unit"`
	Better    result.Direction `json:"better,omitempty"`
	Restates  string           `json:"restates,omitempty"`
	Runs      []int            `json:"runs"` // indexes into the trend's
	Values    figures          `json:"values"`
	Disturbed []int            `json:"disturbed,omitempty"`
	Steps     []stepDocument   `json:"steps,omitempty"`
}

func (t *trend) document(decisions []result.Decision) trendDocument {
	var document trendDocument
	known := map[*entry]int{}
	indexes := func(runs []*entry) []int {
		list := make([]int, len(runs))
		for i, run := range runs {
			index, listed := known[run]
			if !listed {
				index, known[run] = len(known), len(known)
				document.Runs = append(document.Runs, run.Key)
				if run.excluded {
					document.Excluded = append(document.Excluded, index)
				}
			}
			list[i] = index
		}
		return list
	}
	for _, key := range slices.SortedFunc(maps.Keys(t.tracks), func(a, b [2]string) int { return cmp.Or(cmp.Compare(a[0], b[0]), cmp.Compare(a[1], b[1])) }) {
		k := t.tracks[key]
		runs := indexes(k.runs)
		document.Tracks = append(document.Tracks,
			trackDocument{pairsOf(k.Params), k.Metric, k.unit, k.better, k.restates, runs, k.values, indexes(k.disturbed), k.stepDocuments(t.testbed, decisions, known)})
	}
	return document
}

package explorer

import (
	"cmp"
	"maps"
	"slices"

	"gatehouse/baselines"
	"gatehouse/warehouse/result"
)

type trackID struct{ testbed, series, unit string }

// track is a series in the runs of every role on one testbed, under the name that they gave it.
type track struct {
	result.Series
	better    result.Direction
	restates  string
	newest    *entry
	runs      []*entry
	values    []float64
	disturbed []*entry
}

func (l *library) extendTracks(from *result.Track, entries []*entry) {
	byTestbed := map[string]*track{}
	for i, index := range from.Runs {
		run := entries[index]
		if run.tuning || from.Metric == result.SuiteMetric {
			continue
		}
		to := byTestbed[run.Testbed]
		if to == nil {
			id := trackID{run.Testbed, from.Key(), from.Unit}
			to = cmp.Or(l.tracks[id], &track{Series: from.Series, newest: run})
			to.better, to.restates = from.Better, from.Restates
			l.tracks[id], byTestbed[run.Testbed] = to, to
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

// trend is the history of one benchmark on one testbed, under its present name.
type trend struct {
	Key       string   `json:"key"`
	Testbed   string   `json:"testbed"`
	Benchmark string   `json:"benchmark"`
	Formerly  []string `json:"formerly,omitempty"`
	Length    int      `json:"length"` // of its longest series, in runs

	series map[trackID]*renamedTrack
	newest *entry
}

// renamedTrack is the tracks that renames have given one name.
type renamedTrack struct {
	result.Series
	parts []*track
}

// trends groups the tracks by benchmark, the newest first.
func (l *library) trends() []*trend {
	byKey := map[string]*trend{}
	for id, k := range l.tracks {
		name := k.Series
		for _, d := range l.renames {
			name, _ = d.Renames(id.testbed, name)
		}
		key := keyOf(id.testbed, name.Benchmark)
		t := cmp.Or(byKey[key], &trend{Key: key, Testbed: id.testbed, Benchmark: name.Benchmark, series: map[trackID]*renamedTrack{}, newest: k.newest})
		if byKey[key] = t; k.newest.order > t.newest.order {
			t.newest = k.newest
		}
		if k.Benchmark != name.Benchmark {
			t.Formerly = distinct(append(t.Formerly, k.Benchmark))
		}
		t.Length = max(t.Length, len(k.runs))
		id.series = name.Key()
		t.series[id] = cmp.Or(t.series[id], &renamedTrack{Series: name})
		t.series[id].parts = append(t.series[id].parts, k)
	}
	return slices.SortedFunc(maps.Values(byKey), func(a, b *trend) int {
		return cmp.Or(newestFirst(a.newest, b.newest), cmp.Compare(a.Benchmark, b.Benchmark))
	})
}

type trendDocument struct {
	Runs   []string        `json:"runs"`  // their keys
	Times  []int64         `json:"times"` // at which they are drawn
	Tracks []trackDocument `json:"tracks"`
	// Decisions bear on its series or its runs. The oldest is first.
	Decisions []decisionDocument `json:"decisions"`

	indexes map[string]int // by the run's id
	decided map[string]bool
}

type trackDocument struct {
	Params    pairs             `json:"params"`
	Metric    string            `json:"metric"`
	Unit      string            `json:"unit"`
	Better    result.Direction  `json:"better,omitempty"`
	Restates  string            `json:"restates,omitempty"`
	Runs      []int             `json:"runs"`   // indexes into the trend's
	OnMain    int               `json:"onMain"` // so many of them come first, in main's order
	Values    figures           `json:"values"`
	Disturbed []int             `json:"disturbed,omitempty"`
	Standing  *standingDocument `json:"standing,omitempty"`
	Steps     []stepDocument    `json:"steps,omitempty"`
}

type standingDocument struct {
	Level     float64  `json:"level"`
	Noise     float64  `json:"noise"`               // in percent, as are the rest
	Threshold float64  `json:"threshold,omitempty"` // where it is gated
	Smallest  float64  `json:"smallest,omitempty"`
	Drift     *float64 `json:"drift,omitempty"` // without its steps, over the longest period that is known
}

func (l *library) trendDocument(t *trend, main *mainline) *trendDocument {
	document := &trendDocument{Decisions: []decisionDocument{}, indexes: map[string]int{}, decided: map[string]bool{}}
	for _, id := range slices.SortedFunc(maps.Keys(t.series), func(a, b trackID) int { return cmp.Or(cmp.Compare(a.series, b.series), cmp.Compare(a.unit, b.unit)) }) {
		series := t.series[id]
		slices.SortFunc(series.parts, func(a, b *track) int { return cmp.Or(newestFirst(a.newest, b.newest), cmp.Compare(a.Key(), b.Key())) })
		k := trackDocument{Params: pairsOf(series.Params), Metric: series.Metric, Unit: id.unit, Restates: series.parts[0].restates,
			Better: cmp.Or(main.words.Policy.RuleFor(t.Testbed, series.Series).Better, series.parts[0].better), Runs: []int{}}
		if s := main.standings[id]; s != nil {
			document.addMain(&k, s, main)
		}
		document.addOthers(&k, series.parts)
		document.Tracks = append(document.Tracks, k)
	}
	for _, key := range document.Runs {
		if run := l.runs[key]; run != nil && run.exclusion != nil {
			document.decided[run.exclusion.ID] = true
		}
	}
	for i := range main.Decisions {
		if d := &main.Decisions[i]; document.decided[d.ID] {
			document.Decisions = append(document.Decisions, *decisionOf(d))
		}
	}
	return document
}

func (d *trendDocument) indexOf(id string, time int64) int {
	index, listed := d.indexes[id]
	if !listed {
		index, d.indexes[id] = len(d.Runs), len(d.Runs)
		d.Runs, d.Times = append(d.Runs, keyOf(id)), append(d.Times, time)
	}
	return index
}

func (d *trendDocument) addMain(k *trackDocument, s *baselines.Standing, main *mainline) {
	for _, p := range s.Points() {
		run := d.indexOf(p.Run.ID, p.Time.Unix())
		d.Times[run] = p.Time.Unix()
		if k.Runs, k.Values = append(k.Runs, run), append(k.Values, p.Value); p.Omitted == baselines.Disturbed {
			k.Disturbed = append(k.Disturbed, run)
		}
	}
	k.OnMain, k.Better, k.Standing = len(k.Runs), s.Better, &standingDocument{Level: s.Level, Noise: s.Noise}
	if s.Gated() {
		k.Standing.Threshold, k.Standing.Smallest = s.Threshold, finite(s.Detectable())
	}
	if s.Creep != nil {
		k.Standing.Drift = cmp.Or(s.Creep.Quarter, s.Creep.Month, s.Drift)
	}
	for i := range s.Steps {
		if !s.Steps[i].OnlyFixes {
			k.Steps = append(k.Steps, main.step(baselines.Move{Step: &s.Steps[i], Of: s}))
		}
	}
	if s.Unconfirmed != nil {
		k.Steps = append(k.Steps, main.step(baselines.Move{Step: s.Unconfirmed, Of: s}))
	}
	for _, decision := range s.Decisions {
		d.decided[decision.ID] = true
	}
}

// addOthers adds the runs that are not main's.
func (d *trendDocument) addOthers(k *trackDocument, parts []*track) {
	drawn := make(map[int]bool, len(k.Runs))
	for _, run := range k.Runs {
		drawn[run] = true
	}
	for _, part := range parts {
		for _, run := range part.disturbed {
			if index := d.indexOf(run.ID, run.Time); !drawn[index] {
				k.Disturbed = append(k.Disturbed, index)
			}
		}
		for i, run := range part.runs {
			if index := d.indexOf(run.ID, run.Time); !drawn[index] {
				drawn[index], k.Runs, k.Values = true, append(k.Runs, index), append(k.Values, part.values[i])
			}
		}
	}
}

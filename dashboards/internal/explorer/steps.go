package explorer

import (
	"cmp"
	"slices"
	"time"

	"gatehouse/baselines"
	"gatehouse/baselines/trends"
	"gatehouse/warehouse/result"
)

// stepDocument is a lasting change of a track between two of its runs, which are indexes into the trend's.
type stepDocument struct {
	Last     int                           `json:"last"`
	First    int                           `json:"first"`
	Before   float64                       `json:"before"`
	After    float64                       `json:"after"`
	With     []baselines.EnvironmentChange `json:"with,omitempty"`
	Accepted *acceptance                   `json:"accepted,omitempty"`
}

type slowdownDocument struct {
	Benchmark string      `json:"benchmark"`
	Testbed   string      `json:"testbed"`
	Metric    string      `json:"metric"`
	Time      int64       `json:"time"`
	Change    float64     `json:"change"` // as a ratio
	Accepted  *acceptance `json:"accepted,omitempty"`
}

// acceptance is the decision that let a step for the worse through.
type acceptance struct {
	Author string `json:"author"`
	Reason string `json:"reason,omitempty"`
}

func acceptanceOf(step trends.TrackStep) *acceptance {
	if step.Acceptance == nil {
		return nil
	}
	return &acceptance{step.Acceptance.Author, step.Acceptance.Reason}
}

// inOrder returns the track oldest first, and the run of each point.
func (k *track) inOrder(testbed string) (trends.Track, []*entry) {
	indexes, disturbed := make([]int, len(k.runs)), map[*entry]bool{}
	for i := range indexes {
		indexes[i] = i
	}
	slices.SortFunc(indexes, func(a, b int) int { return cmp.Compare(k.runs[a].order, k.runs[b].order) })
	for _, run := range k.disturbed {
		disturbed[run] = true
	}
	points, runs := make([]trends.Point, len(indexes)), make([]*entry, len(indexes))
	for at, i := range indexes {
		run := k.runs[i]
		runs[at], points[at] = run, trends.Point{Time: time.Unix(run.Time, 0), Value: k.values[i], Environment: run.environment,
			Mainline: run.Role == result.Mainline, Excluded: run.excluded, Disturbed: disturbed[run]}
	}
	return trends.Track{Series: k.Series, Testbed: testbed, Better: k.better, Points: points}, runs
}

func (k *track) stepDocuments(testbed string, decisions []result.Decision, indexOf map[*entry]int) (documents []stepDocument) {
	ordered, runs := k.inOrder(testbed)
	for _, step := range ordered.Steps(decisions) {
		documents = append(documents, stepDocument{indexOf[runs[step.Last]], indexOf[runs[step.First]], step.Before, step.After, step.With, acceptanceOf(step)})
	}
	return documents
}

// slowdowns has the newest first.
func (l *library) slowdowns() []slowdownDocument {
	var all []trends.Slowdown
	for _, t := range l.trends {
		if t.slowdowns == nil {
			t.slowdowns = append([]trends.Slowdown{}, trends.Slowdowns(t.gatedTracks(), l.decisions)...)
		}
		all = append(all, t.slowdowns...)
	}
	slices.SortFunc(all, trends.Slowdown.Compare)
	documents := make([]slowdownDocument, len(all))
	for i, s := range all {
		documents[i] = slowdownDocument{s.Benchmark, s.Testbed, s.Metric, s.Time.Unix(), *s.Percent / 100, acceptanceOf(s.TrackStep)}
	}
	return documents
}

func (t *trend) gatedTracks() (gated []trends.Track) {
	for _, k := range t.tracks {
		if k.better != "" && k.restates == "" {
			ordered, _ := k.inOrder(t.testbed)
			gated = append(gated, ordered)
		}
	}
	return gated
}

package explorer

import (
	"cmp"
	"math"
	"slices"
	"time"

	"gatehouse/baselines"
	"gatehouse/warehouse/result"
)

// leastStep is in percent. It is under the gate's usual threshold, since this turns nothing red.
const leastStep = 2

// stepDocument is a lasting change of a track between two of its runs, which are indexes into the trend's.
type stepDocument struct {
	Last     int                           `json:"last"`
	First    int                           `json:"first"`
	Before   float64                       `json:"before"`
	After    float64                       `json:"after"`
	With     []baselines.EnvironmentChange `json:"with,omitempty"`
	Accepted *acceptance                   `json:"accepted,omitempty"`
}

type step struct {
	baselines.Step
	accepted *acceptance
}

// steps are found as the gate finds them, among the runs returned.
func (k *track) steps(testbed string, decisions []result.Decision, least float64) (steps []step, runs []*entry) {
	past := baselines.Baseline{Testbed: testbed, Decisions: decisions}
	series := baselines.Series{Track: result.Track{Series: k.Series, Better: k.better}}
	for position, i := range k.counted() {
		runs, past.Runs = append(runs, k.runs[i]), append(past.Runs, result.Run{Time: time.Unix(k.runs[i].Time, 0)})
		series.Runs, series.Values = append(series.Runs, position), append(series.Values, k.values[i])
	}
	for _, found := range past.Steps(&series, k.better, least) {
		steps = append(steps, step{found, acceptanceOf(&past, &series, found)})
	}
	return steps, runs
}

func (k *track) stepDocuments(testbed string, decisions []result.Decision, indexOf map[*entry]int) (documents []stepDocument) {
	steps, runs := k.steps(testbed, decisions, leastStep)
	for _, step := range steps {
		at := step.Index
		with := baselines.EnvironmentChangesAt(at, len(runs), func(i int) map[string]string { return runs[i].circumstances })
		documents = append(documents, stepDocument{indexOf[runs[at-1]], indexOf[runs[at]], step.Before, step.After, with, step.accepted})
	}
	return documents
}

// counted returns the indexes of the values in which to look for steps, oldest first:
// the mainline's, or all where it has none, less those that were excluded or disturbed.
func (k *track) counted() (indexes []int) {
	hasMainline := slices.ContainsFunc(k.runs, func(run *entry) bool { return run.Role == result.Mainline })
	disturbed := map[*entry]bool{}
	// Where most are disturbed, that is how the series is measured.
	if 2*len(k.disturbed) < len(k.runs) {
		for _, run := range k.disturbed {
			disturbed[run] = true
		}
	}
	for i, run := range k.runs {
		if (run.Role == result.Mainline || !hasMainline) && !run.excluded && !disturbed[run] && !math.IsNaN(k.values[i]) {
			indexes = append(indexes, i)
		}
	}
	slices.SortFunc(indexes, func(a, b int) int { return cmp.Compare(k.runs[a].order, k.runs[b].order) })
	return indexes
}

// circumstancesOf returns one map for all the runs that have the same.
func (l *library) circumstancesOf(run *result.Run) map[string]string {
	own := baselines.EnvironmentOf(run)
	var parts []string
	for _, pair := range pairsOf(own) {
		parts = append(parts, pair[:]...)
	}
	key := keyOf(parts...)
	if l.circumstances[key] == nil {
		l.circumstances[key] = own
	}
	return l.circumstances[key]
}

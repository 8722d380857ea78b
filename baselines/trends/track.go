package trends

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"gatehouse/baselines"
	"gatehouse/warehouse/result"
)

// In percent. A slowdown starts at the gate's usual threshold, and a step under it, since a step turns nothing red.
const leastStep, leastSlowdown = 2, 5

// Track is a series in all the stored runs of one testbed, whatever their role and with no help from git.
type Track struct {
	result.Series
	Testbed string
	Better  result.Direction
	Points  []Point // oldest first
}

// Point is a track's value in one run. It is NaN where the series did not work.
type Point struct {
	Time                          time.Time
	Value                         float64
	Environment                   map[string]string // from baselines.EnvironmentOf
	Mainline, Excluded, Disturbed bool
}

// TrackStep is a lasting change between two points.
type TrackStep struct {
	baselines.Step
	Last, First int                           // indexes into Points
	Acceptance  *result.Decision              // that covers it, where one does
	With        []baselines.EnvironmentChange // what changed at the same run
}

// Steps are found as the gate finds them. The decisions are those in force.
func (t Track) Steps(decisions []result.Decision) []TrackStep { return t.steps(decisions, leastStep) }

func (t Track) steps(decisions []result.Decision, threshold float64) (steps []TrackStep) {
	counted := t.counted()
	past := baselines.Baseline{Testbed: t.Testbed, Decisions: decisions, Runs: make([]result.Run, len(counted))}
	series := baselines.Series{Track: result.Track{Series: t.Series, Better: t.Better}}
	for run, i := range counted {
		past.Runs[run].Time = t.Points[i].Time
		series.Runs, series.Values = append(series.Runs, run), append(series.Values, t.Points[i].Value)
	}
	for _, step := range past.Steps(&series, t.Better, threshold) {
		with := baselines.EnvironmentChangesAt(step.Index, len(counted), func(run int) map[string]string { return t.Points[counted[run]].Environment })
		steps = append(steps, TrackStep{step, counted[step.Index-1], counted[step.Index], past.AcceptanceOf(&series, t.Better, step), with})
	}
	return steps
}

// counted returns the indexes of the points in which to look for steps: the
// mainline's, or all where it has none, less those that were excluded or disturbed.
func (t Track) counted() (indexes []int) {
	hasMainline, disturbed := false, 0
	for _, p := range t.Points {
		if hasMainline = hasMainline || p.Mainline; p.Disturbed {
			disturbed++
		}
	}
	// Where most are disturbed, that is how the series is measured.
	mostlyCalm := 2*disturbed < len(t.Points)
	for i, p := range t.Points {
		leftOut := p.Excluded || p.Disturbed && mostlyCalm || math.IsNaN(p.Value)
		if !leftOut && (p.Mainline || !hasMainline) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// Slowdown is a step for the worse from which a series has not recovered.
type Slowdown struct {
	TrackStep
	Testbed, Benchmark, Metric string
}

// Slowdowns returns the newest that is open and the newest that was accepted, among one benchmark's gated tracks.
func Slowdowns(tracks []Track, decisions []result.Decision) []Slowdown {
	newest := map[baselines.StepState]Slowdown{}
	for _, t := range tracks {
		for _, step := range t.steps(decisions, leastSlowdown) {
			stands := step.State == baselines.Open || step.State == baselines.Accepted
			if stands && step.Percent != nil && math.Abs(*step.Percent) < math.MaxFloat64 {
				found := Slowdown{step, t.Testbed, t.Benchmark, t.Metric}
				if rival, known := newest[step.State]; !known || found.Compare(rival) < 0 {
					newest[step.State] = found
				}
			}
		}
	}
	return slices.SortedFunc(maps.Values(newest), Slowdown.Compare)
}

// Compare puts the newest first, and then the largest.
func (s Slowdown) Compare(other Slowdown) int {
	return cmp.Or(other.Time.Compare(s.Time), cmp.Compare(math.Abs(*other.Percent), math.Abs(*s.Percent)),
		cmp.Compare(s.Benchmark, other.Benchmark), cmp.Compare(s.Testbed, other.Testbed), cmp.Compare(s.Metric, other.Metric))
}

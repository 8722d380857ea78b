package explorer

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"gatehouse/baselines"
	"gatehouse/warehouse/result"
)

// leastSlowdown is in percent. It is the gate's usual threshold.
const leastSlowdown = 5

// slowdown is a step for the worse from which a benchmark has not recovered.
type slowdown struct {
	Benchmark string      `json:"benchmark"`
	Testbed   string      `json:"testbed"`
	Metric    string      `json:"metric"`
	Time      int64       `json:"time"`
	Change    float64     `json:"change"` // as a ratio
	Accepted  *acceptance `json:"accepted,omitempty"`
}

// slowdowns has the newest first.
func (l *library) slowdowns() []slowdown {
	all := []slowdown{}
	for _, t := range l.trends {
		if t.slowdowns == nil {
			t.slowdowns = t.findSlowdowns(l.decisions)
		}
		all = append(all, t.slowdowns...)
	}
	slices.SortFunc(all, newestAndLargest)
	return all
}

// findSlowdowns returns the newest that is open and the newest that was accepted, and never nil.
func (t *trend) findSlowdowns(decisions []result.Decision) []slowdown {
	newest := map[baselines.StepState]slowdown{}
	for _, k := range t.tracks {
		if k.better == "" || k.restates != "" {
			continue
		}
		steps, _ := k.steps(t.testbed, decisions, leastSlowdown)
		for _, step := range steps {
			stands := step.State == baselines.Open || step.State == baselines.Accepted
			if stands && step.Percent != nil && math.Abs(*step.Percent) < math.MaxFloat64 {
				found := slowdown{t.benchmark, t.testbed, k.Metric, step.Time.Unix(), *step.Percent / 100, step.accepted}
				if rival, known := newest[step.State]; !known || newestAndLargest(found, rival) < 0 {
					newest[step.State] = found
				}
			}
		}
	}
	return slices.AppendSeq([]slowdown{}, maps.Values(newest))
}

func newestAndLargest(a, b slowdown) int {
	return cmp.Or(cmp.Compare(b.Time, a.Time), cmp.Compare(math.Abs(b.Change), math.Abs(a.Change)),
		cmp.Compare(a.Benchmark, b.Benchmark), cmp.Compare(a.Testbed, b.Testbed), cmp.Compare(a.Metric, b.Metric))
}

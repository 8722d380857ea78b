package explorer

import (
	"cmp"
	"math"
	"slices"

	"gatehouse/baselines"
)

// leastSlowdown is in percent. It is the gate's usual threshold.
const leastSlowdown = 5

// slowdown is a benchmark's newest step for the worse from which it has not recovered.
type slowdown struct {
	Benchmark string  `json:"benchmark"`
	Testbed   string  `json:"testbed"`
	Metric    string  `json:"metric"`
	Time      int64   `json:"time"`
	Change    float64 `json:"change"` // as a ratio
}

// slowdowns has the newest first.
func (l *library) slowdowns() []slowdown {
	all := []slowdown{}
	for _, t := range l.trends {
		if t.slowdowns == nil {
			t.slowdowns = t.findSlowdowns()
		}
		all = append(all, t.slowdowns...)
	}
	slices.SortFunc(all, newestAndLargest)
	return all
}

// findSlowdowns returns one or none, and never nil.
func (t *trend) findSlowdowns() []slowdown {
	found := []slowdown{}
	for _, k := range t.tracks {
		if k.better == "" || k.restates != "" {
			continue
		}
		steps, _ := k.steps(leastSlowdown)
		for _, step := range steps {
			if step.State == baselines.Open && step.Percent != nil && math.Abs(*step.Percent) < math.MaxFloat64 {
				found = append(found, slowdown{t.benchmark, t.testbed, k.Metric, step.Time.Unix(), *step.Percent / 100})
			}
		}
	}
	slices.SortFunc(found, newestAndLargest)
	return found[:min(len(found), 1)]
}

func newestAndLargest(a, b slowdown) int {
	return cmp.Or(cmp.Compare(b.Time, a.Time), cmp.Compare(math.Abs(b.Change), math.Abs(a.Change)),
		cmp.Compare(a.Benchmark, b.Benchmark), cmp.Compare(a.Testbed, b.Testbed), cmp.Compare(a.Metric, b.Metric))
}

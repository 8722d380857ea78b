package gate

import (
	"slices"
	"strings"

	"gatehouse/warehouse/result"
)

// SideBySide holds results that a report sets beside each other, and not beside
// their past: a model's sizes, its compressed variants, or its frameworks.
type SideBySide struct {
	Testbed string          `json:"testbed"`
	Results []result.Result `json:"results"`
}

// addSideBySide takes first attempts, which were all measured together.
func (j *judge) addSideBySide() {
	v := j.verdict
	for _, m := range j.all {
		if !m.series.InCase() {
			continue
		}
		current := j.current(m.attempts)
		if len(current) == 0 {
			continue
		}
		i := slices.IndexFunc(v.SideBySide, func(s SideBySide) bool { return s.Testbed == m.testbed })
		if i < 0 {
			i, v.SideBySide = len(v.SideBySide), append(v.SideBySide, SideBySide{Testbed: m.testbed})
		}
		v.SideBySide[i].Results = append(v.SideBySide[i].Results, trimmed(*current[0].Result))
	}
}

// trimmed leaves out of a result what its table has no use for.
func trimmed(r result.Result) result.Result {
	r.Warmup = nil
	if r.Metric != "speedup" && !strings.HasPrefix(r.Benchmark, result.FrameworksPrefix) {
		r.Samples = nil
	}
	return r
}

package fitting

import (
	"math"

	"gatehouse/warehouse/result"
)

// sameLevelPercent is how far main may move before an acceptance stops applying.
const sameLevelPercent = 5

// Acceptance returns the first of the decisions that accepts the series' slowdown from one cost to another, or nil.
func (f *Fit) Acceptance(decisions []result.Decision, testbed string, series result.Series, from, to float64) *result.Decision {
	for i, decision := range decisions {
		if level, ok := decision.Levels[testbed][series.Key()]; ok && decision.Kind == result.Accept && f.within(level, decision.Percent, from, to) {
			return &decisions[i]
		}
	}
	return nil
}

func (f *Fit) within(level, percent, from, to float64) bool {
	start := f.Cost.Of(level)
	allowed := f.Cost.Gap(start, percent)
	// Measuring the accepted code again must not turn it red by noise alone.
	slack := 2 * f.Noise.Sigma
	sameLevel := math.Abs(from-start) <= max(slack, min(allowed/2, f.Cost.Gap(start, sameLevelPercent)))
	// A change from zero has no percentage to exceed.
	return sameLevel && (level == 0 || to <= start+allowed+slack)
}

package fitting

import "math"

// sameLevelPercent is how far main may move before an acceptance is spent.
const sameLevelPercent = 5

// Within returns the test of whether a slowdown from one cost to another is within what was accepted: a percent, from a level.
func (f *Fit) Within(from, to float64) func(level, percent float64) bool {
	return func(level, percent float64) bool {
		start := f.Cost.Of(level)
		allowed := f.Cost.Gap(start, percent)
		// Measuring the accepted code again must not turn it red by noise alone.
		slack := 2 * f.Noise.Sigma
		unspent := math.Abs(from-start) <= max(slack, min(allowed/2, f.Cost.Gap(start, sameLevelPercent)))
		// A change from zero has no percentage to exceed.
		return unspent && (level == 0 || to <= start+allowed+slack)
	}
}

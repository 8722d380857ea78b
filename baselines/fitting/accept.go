package fitting

import (
	"cmp"
	"math"
	"slices"

	"gatehouse/warehouse/result"
)

// sameLevelPercent is how far main may move before an acceptance stops applying.
const sameLevelPercent = 5

// Acceptance returns the decision that accepts the series' slowdown from one cost to another, or nil.
// A later one replaces an earlier one from the same level, unless it is for another change.
func (f *Fit) Acceptance(decisions []result.Decision, testbed string, series result.Series, from, to float64) *result.Decision {
	type change struct {
		pullRequest    int
		branch, commit string
	}
	var replaced []change
	for i, d := range slices.Backward(decisions) {
		applies, within := f.Accepts(d, testbed, series, from, to)
		own := change{d.PullRequest, d.Branch, d.Commit}
		switch {
		case !applies || slices.Contains(replaced, own):
		case within:
			return &decisions[i]
		case own == change{}:
			return nil
		default:
			replaced = append(replaced, own)
		}
	}
	return nil
}

// Accepts reports whether a decision accepts a slowdown of the series from this cost, and whether up to that one.
func (f *Fit) Accepts(d result.Decision, testbed string, series result.Series, from, to float64) (applies, within bool) {
	if d.Kind != result.Accept {
		return false, false
	}
	key := series.Key()
	level, known := d.Levels[testbed][key]
	if !known {
		return false, false
	}
	start := f.Cost.Of(level)
	allowed := f.Cost.Gap(start, cmp.Or(d.Percents[key], d.Percent))
	// Measuring the accepted code again must not turn it red by noise alone.
	slack := 2 * f.Noise.Sigma
	sameLevel := math.Abs(from-start) <= max(slack, min(allowed/2, f.Cost.Gap(start, sameLevelPercent)))
	// A change from zero has no percentage to exceed.
	return sameLevel, sameLevel && (level == 0 || to <= start+allowed+slack)
}

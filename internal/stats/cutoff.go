package stats

import (
	"slices"
)

// Cutoff returns the p-value up to which a test may raise an alarm, so that
// where nothing changed the chance of any alarm at all is at most budget.
//
// It is Benjamini and Hochberg's step-up rule, which relaxes as more tests
// agree, with one refinement. risks[i] is the most that test i can use of the budget: the
// chance that its noise alone passes the size needed for an alarm. What a quiet
// series cannot use goes to the others.
func Cutoff(pValues, risks []float64, budget float64) float64 {
	pValues, risks = slices.Sorted(slices.Values(pValues)), slices.Sorted(slices.Values(risks))
	sums := make([]float64, len(risks)+1)
	for i, risk := range risks {
		sums[i+1] = sums[i] + risk
	}
	falseAlarms := func(cutoff float64) float64 {
		capped, _ := slices.BinarySearch(risks, cutoff)
		return sums[capped] + float64(len(risks)-capped)*cutoff
	}
	for alarms := len(pValues); alarms > 1; alarms-- {
		if p := pValues[alarms-1]; p <= budget && falseAlarms(p) <= budget*float64(alarms) {
			return max(p, Cutoff(nil, risks, budget))
		}
	}
	for i, risk := range risks {
		if share := (budget - sums[i]) / float64(len(risks)-i); share <= risk {
			return share
		}
	}
	return budget
}

// Looks is how often a growing number of pairs may be judged. Each look is a
// chance of a false alarm, so the budget is split among them.
const Looks = 12

// NextPairs is how many pairs to have at the next look. From two, twelve looks reach 141.
func NextPairs(pairs int) int { return pairs + max(pairs/2, 1) }

package stats

import "slices"

// Cutoff returns the p-value up to which a test may raise an alarm, so that
// where nothing changed the chance of any alarm at all is at most budget.
//
// It is Benjamini and Hochberg's step-up rule, which relaxes as more tests
// agree, with one refinement. risks[i] is the most that test i can spend: the
// chance that its noise alone passes the size needed for an alarm. What a quiet
// series cannot spend goes to the others.
func Cutoff(pValues, risks []float64, budget float64) float64 {
	pValues, risks = slices.Sorted(slices.Values(pValues)), slices.Sorted(slices.Values(risks))
	spent := make([]float64, len(risks)+1)
	for i, risk := range risks {
		spent[i+1] = spent[i] + risk
	}
	falseAlarms := func(cutoff float64) float64 {
		capped, _ := slices.BinarySearch(risks, cutoff)
		return spent[capped] + float64(len(risks)-capped)*cutoff
	}
	for alarms := len(pValues); alarms > 1; alarms-- {
		if p := pValues[alarms-1]; p <= budget && falseAlarms(p) <= budget*float64(alarms) {
			return max(p, Cutoff(nil, risks, budget))
		}
	}
	for i, risk := range risks {
		if share := (budget - spent[i]) / float64(len(risks)-i); share <= risk {
			return share
		}
	}
	return budget
}

package baselines

import (
	"slices"
	"time"

	"gatehouse/warehouse/result"
)

// InForce returns the decisions that have not been undone, without the undos.
// An undo can itself be undone.
func InForce(decisions []result.Decision) []result.Decision {
	undone := map[string]bool{}
	var inForce []result.Decision
	for _, decision := range slices.Backward(decisions) {
		switch {
		case undone[decision.ID]:
		case decision.Kind == result.Undo:
			undone[decision.Undoes] = true
		default:
			inForce = append(inForce, decision)
		}
	}
	slices.Reverse(inForce)
	return inForce
}

// Muted returns the decision that mutes a series at this moment, or nil.
func (b *Baseline) Muted(series result.Series, now time.Time) *result.Decision {
	for i, decision := range b.Decisions {
		if decision.Kind == result.Mute && now.Before(decision.Until) && decision.Matches(b.Testbed, series) {
			return &b.Decisions[i]
		}
	}
	return nil
}

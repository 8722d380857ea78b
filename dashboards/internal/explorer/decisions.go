package explorer

import (
	"slices"

	"gatehouse/baselines"
	"gatehouse/baselines/fitting"
	"gatehouse/warehouse/result"
)

// acceptance is the decision that let a step for the worse through.
type acceptance struct {
	Author string `json:"author"`
	Reason string `json:"reason,omitempty"`
}

// decide puts the library under a warehouse's decisions. It has to hold all of the catalog.
func (l *library) decide(catalog []result.Run, decisions []result.Decision) {
	inForce := baselines.InForce(decisions)
	if !slices.EqualFunc(l.decisions, inForce, func(a, b result.Decision) bool { return a.ID == b.ID }) {
		for _, t := range l.trends {
			t.slowdowns = nil
		}
	}
	l.decisions = inForce
	exclusions := slices.DeleteFunc(slices.Clone(inForce), func(d result.Decision) bool { return d.Kind != result.Exclude })
	for i := range catalog {
		run := &catalog[i]
		l.runs[keyOf(run.ID)].excluded = slices.ContainsFunc(exclusions, func(d result.Decision) bool { return d.Excludes(run) })
	}
}

// acceptanceOf returns nil for a step that nobody accepted. One that was fixed since may have been.
func acceptanceOf(past *baselines.Baseline, series *baselines.Series, step baselines.Step) *acceptance {
	if step.State == baselines.Open || step.State == baselines.Improvement || len(past.Decisions) == 0 {
		return nil
	}
	fit := fitting.OfAll(&series.Track, series.Typical, series.Better)
	decision := fit.Acceptance(past.Decisions, past.Testbed, series.Series, fit.Cost.Of(step.Before), fit.Cost.Of(step.After))
	if decision == nil {
		return nil
	}
	return &acceptance{decision.Author, decision.Reason}
}

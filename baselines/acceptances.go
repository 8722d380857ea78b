package baselines

import (
	"maps"
	"math"
	"slices"

	"gatehouse/baselines/fitting"
	"gatehouse/internal/stats"
	"gatehouse/warehouse/result"
)

// landedFrom is the slowdown, as a cost, that shows an accepted change to have reached main.
const landedFrom = 0.05

// expireAcceptances ends an acceptance, once its change has reached main, for the series
// that the change left alone. It would otherwise let a later, unrelated slowdown through.
func (b *Baseline) expireAcceptances() {
	for i, d := range b.Decisions {
		levels := d.Levels[b.Testbed]
		if d.Kind != result.Accept || len(levels) < 2 {
			continue
		}
		since, landing := map[*Series][]float64{}, len(b.Runs)
		for key, level := range levels {
			for _, s := range b.byKey[key] {
				since[s] = s.slowdownsFrom(level)
				landing = min(landing, b.landing(s, since[s], d))
			}
		}
		left := maps.Clone(levels)
		for s, slowdowns := range since {
			// A series that has not been measured twice since may still follow.
			if at, _ := slices.BinarySearch(s.Runs, landing); at+1 < len(slowdowns) && max(slowdowns[at], slowdowns[at+1]) < landedFrom/2 {
				delete(left, s.Key())
			}
		}
		b.Decisions[i].Levels = maps.Clone(d.Levels)
		b.Decisions[i].Levels[b.Testbed] = left
	}
}

// slowdownsFrom gives each value's cost less a level's. Without a direction, any move counts.
func (s *Series) slowdownsFrom(level float64) []float64 {
	cost := stats.CostFor(s.Better == result.Higher, s.Values, level)
	slowdowns := cost.OfAll(s.Values)
	for i := range slowdowns {
		if slowdowns[i] -= cost.Of(level); s.Better == "" {
			slowdowns[i] = math.Abs(slowdowns[i])
		}
	}
	return slowdowns
}

// landing is the first of two runs in a row, after a decision, that are slower beyond the noise; or len(b.Runs).
func (b *Baseline) landing(s *Series, slowdowns []float64, d result.Decision) int {
	if len(slowdowns) < 2 {
		return len(b.Runs)
	}
	least := max(landedFrom, stats.Stray*stats.NoiseOf(slowdowns).Sigma)
	for i, run := range s.Runs[:len(s.Runs)-1] {
		if b.Runs[run].Time.After(d.Time) && min(slowdowns[i], slowdowns[i+1]) >= least {
			return run
		}
	}
	return len(b.Runs)
}

// AcceptanceOf returns the decision that accepts a step for the worse, or nil. A step that was fixed since may have one.
func (b *Baseline) AcceptanceOf(s *Series, better result.Direction, step Step) *result.Decision {
	if step.State == Open || step.State == Improvement || len(b.AcceptancesFor(s)) == 0 {
		return nil
	}
	fit := fitting.OfAll(&s.Track, s.Typical, better)
	return fit.Acceptance(b.Decisions, b.Testbed, s.Series, fit.Cost.Of(step.Before), fit.Cost.Of(step.After))
}

// AcceptancesFor returns the acceptances in force that cover a series.
func (b *Baseline) AcceptancesFor(s *Series) (covering []*result.Decision) {
	for i, d := range b.Decisions {
		if levels := d.Levels[b.Testbed]; d.Kind == result.Accept && levels != nil {
			if _, covered := levels[s.Key()]; covered {
				covering = append(covering, &b.Decisions[i])
			}
		}
	}
	return covering
}

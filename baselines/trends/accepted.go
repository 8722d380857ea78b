package trends

import (
	"cmp"
	"slices"
	"time"

	"gatehouse/baselines/fitting"
	"gatehouse/internal/stats"
	"gatehouse/warehouse/result"
)

// Acceptance is a decision to let a slowdown through, and what came of it.
type Acceptance struct {
	*result.Decision
	Histories []*History // that it covers
	Moves     []Move     // of those that did slow down on main, largest first
}

// acceptancesOf lists those that were made or first used after a time, newest first.
func acceptancesOf(histories []*History, start time.Time) []Acceptance {
	var all []Acceptance
	places := map[string]int{}
	for _, c := range histories {
		for _, d := range c.baseline.AcceptancesFor(c.Series) {
			if _, known := places[d.ID]; !known {
				places[d.ID], all = len(all), append(all, Acceptance{Decision: d})
			}
			a := &all[places[d.ID]]
			a.Histories = append(a.Histories, c)
			for _, m := range c.moves {
				if m.Acceptance == d {
					a.Moves = append(a.Moves, m)
				}
			}
		}
	}
	all = slices.DeleteFunc(all, func(a Acceptance) bool {
		return !a.Time.After(start) && !slices.ContainsFunc(a.Moves, func(m Move) bool { return m.Time.After(start) })
	})
	for _, a := range all {
		slices.SortStableFunc(a.Moves, func(x, y Move) int { return cmp.Compare(y.Size(), x.Size()) })
	}
	slices.SortStableFunc(all, func(a, b Acceptance) int { return b.Time.Compare(a.Time) })
	return all
}

// expectedFor is how long after an acceptance a single slow run is taken to be its slowdown.
const expectedFor = 14 * day

// expected finds a slowdown that was accepted lately, in runs too few to make a step.
func (c *History) expected() (at int, found bool) {
	for _, d := range c.baseline.AcceptancesFor(c.Series) {
		level := c.cost.Of(d.Levels[c.Testbed][c.Key()])
		for at = len(c.costs); at > 0 && c.costs[at-1]-level > c.cost.Gap(level, c.Threshold); {
			at--
		}
		if at == 0 || at == len(c.costs) || c.steppedNear(at) || c.Times[at].Sub(d.Time) > expectedFor {
			continue
		}
		distinct := at < fitting.ThinBelow || stats.Median(c.costs[at:])-level > beyondNoise*c.sigma
		if distinct && c.baseline.AcceptanceOf(c.Series, c.Direction, c.stepAt(at)) != nil {
			return at, true
		}
	}
	return 0, false
}

package trends

import (
	"cmp"
	"math"
	"slices"
	"time"

	"gatehouse/baselines"
	"gatehouse/baselines/fitting"
	"gatehouse/internal/stats"
	"gatehouse/warehouse/result"
)

// Two states besides a step's own. A muted regression stands but turns nothing
// red. An unconfirmed one is in a series' last run or two, and a step takes three.
const (
	Muted       baselines.StepState = "muted"
	Unconfirmed baselines.StepState = "unconfirmed"
)

// States lists those of a regression, most pressing first.
var States = []baselines.StepState{baselines.Open, Unconfirmed, Muted, baselines.Accepted, baselines.Fixed}

// Move is one series' step.
type Move struct {
	*History
	baselines.Step
	Acceptance *result.Decision              // that covers it, where one does
	Fix        *baselines.Step               // that undid it, where one did
	With       []baselines.EnvironmentChange // what changed at the same run
}

// Change is the series of one benchmark that moved in one range of commits, and fared alike.
type Change struct {
	Move         // the largest
	Moves []Move // all of them
}

// beyondNoise is in standard errors. Noise gets there in one series of 30,000.
const beyondNoise = 4

func changesOf(histories []*History, start, now time.Time) (regressions, improvements []Change) {
	var worse, better []Move
	for _, c := range histories {
		for _, m := range c.moves {
			news := m.since(start)
			standing := c.Active && c.measuredLately(now) && m.State != baselines.Fixed && m.State != baselines.Accepted
			if m.State != baselines.Improvement && (news || standing) {
				worse = append(worse, m)
			} else if news {
				better = append(better, m)
			}
		}
	}
	// A long history has many old regressions, which must not bury the week's.
	var news, older []Change
	for _, change := range fold(worse) {
		if change.since(start) {
			news = append(news, change)
		} else {
			older = append(older, change)
		}
	}
	return append(news, older...), fold(better)
}

// since reports whether it landed or was fixed after a time.
func (m Move) since(start time.Time) bool {
	return m.Time.After(start) || m.Fix != nil && m.Fix.Time.After(start)
}

// findMoves leaves out the improvements that only undid a regression.
func (c *History) findMoves() (moves []Move) {
	for i := range c.steps {
		step, undid := &c.steps[i], false
		for j := range moves {
			m := &moves[j]
			before, after, now := c.cost.Of(m.Before), c.cost.Of(m.After), c.cost.Of(step.After)
			if gap := c.cost.Gap(before, c.Threshold); m.State == baselines.Fixed && m.Fix == nil && now <= before+min(gap, (after-before)/2) {
				m.Fix, undid = step, undid || now > before-gap
			}
		}
		if !undid {
			moves = append(moves, Move{History: c, Step: *step, With: baselines.ChangesAtStep(c.baseline, c.Series, *step)})
		}
	}
	at, found := c.expected()
	if !found {
		at, found = c.unconfirmed()
	}
	if found {
		step := c.stepAt(at)
		moves = append(moves, Move{History: c, Step: step, With: baselines.ChangesAtStep(c.baseline, c.Series, step)})
	}
	for i := range moves {
		m := &moves[i]
		if m.Acceptance = c.baseline.AcceptanceOf(c.Series, c.Direction, m.Step); m.Acceptance != nil && m.State == Unconfirmed {
			m.State = baselines.Accepted
		} else if c.Muted && (m.State == baselines.Open || m.State == Unconfirmed) {
			m.State = Muted
		}
	}
	return moves
}

// unconfirmed finds a slowdown in the last two values, or else a stark one in the last.
func (c *History) unconfirmed() (at int, found bool) {
	last := len(c.costs) - 1
	if c.slowerFrom(last-1, 1) {
		return last - 1, true
	}
	return last, c.slowerFrom(last, 2) && !c.strayedBefore(last)
}

// slowerFrom reports whether all the values from one on are so many times past both the threshold and the noise.
func (c *History) slowerFrom(at int, times float64) bool {
	if at < fitting.ThinBelow || c.steppedNear(at) {
		return false
	}
	before, _ := c.level(at)
	return slices.Min(c.costs[at:])-before > times*max(c.cost.Gap(before, c.Threshold), beyondNoise*c.sigma)
}

// strayedBefore reports whether a recent run was half as far off as this one and came back.
// The noise leaves such strays out, so it does not tell that the series has them.
func (c *History) strayedBefore(at int) bool {
	before, _ := c.level(at)
	for i := max(at-fitting.Window, 1); i < at-1; i++ {
		if c.costs[i]-max(c.costs[i-1], c.costs[i+1]) > (c.costs[at]-before)/2 {
			return true
		}
	}
	return false
}

// steppedNear reports whether the last step leaves no whole level before a value.
func (c *History) steppedNear(at int) bool {
	return len(c.steps) > 0 && c.steps[len(c.steps)-1].Index > at-levelRuns
}

// stepAt sets the values from one on against the level before it.
func (c *History) stepAt(at int) baselines.Step {
	before, _ := c.level(at)
	after := stats.Median(c.costs[at:])
	step := baselines.Step{State: Unconfirmed, Before: c.cost.Value(before), After: c.cost.Value(after),
		LastBefore: c.Commit(at - 1), FirstAfter: c.Commit(at), Time: c.Times[at], Index: at}
	if percent, ok := c.cost.Percent(before, after); ok {
		step.Percent = &percent
	}
	return step
}

// Size is in percent, and 0 for a change from zero.
func (m Move) Size() float64 {
	if m.Percent == nil {
		return 0
	}
	return math.Abs(*m.Percent)
}

func fold(moves []Move) (changes []Change) {
	slices.SortStableFunc(moves, func(a, b Move) int {
		return cmp.Or(cmp.Compare(slices.Index(States, a.State), slices.Index(States, b.State)), cmp.Compare(b.Size(), a.Size()))
	})
	for _, alike := range groups(moves, func(m Move) [6]string {
		return [6]string{m.Testbed, m.Benchmark, m.LastBefore, m.FirstAfter, m.Time.Format(time.DateOnly), string(m.State)}
	}) {
		changes = append(changes, Change{alike[0], alike})
	}
	return changes
}

// OpenRegressions has the largest of each series, largest first.
func (w *Week) OpenRegressions() (moves []Move, regressed map[*History]bool) {
	var all []Move
	for _, change := range w.Regressions {
		if change.State == baselines.Open {
			all = append(all, change.Moves...)
		}
	}
	slices.SortStableFunc(all, func(a, b Move) int { return cmp.Compare(b.Size(), a.Size()) })
	regressed = map[*History]bool{}
	for _, move := range all {
		if !regressed[move.History] {
			regressed[move.History], moves = true, append(moves, move)
		}
	}
	return moves, regressed
}

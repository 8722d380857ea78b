package gate

import (
	"math"
	"slices"

	"gatehouse/baselines/fitting"
	"gatehouse/internal/stats"
)

// farBeyond is how many standard errors make a distance more than an unlucky run.
const farBeyond = 5

// suspicion is what history alone made of a series.
type suspicion struct {
	flagged  bool // an attempt was past the threshold and outside the noise
	farWorse bool // the attempts agree on high or worse, far beyond the noise, and main is not there itself
	// problem says why a series that looks far worse could not be compared, where that is not noise.
	problem string
}

func (t *seriesTest) noteSuspicion() {
	high := t.fit.Cost.Gap(t.level, t.rule.Tiers.High) - stats.Rounding
	t.flagged = t.bad() > 0
	// Spikes on main widen the error, but say nothing for a value far past every one of them.
	pastEveryRun := t.flagged && len(t.model.Costs) >= fitting.ThinBelow && t.level+t.agreed() >= slices.Max(t.model.Costs)+high
	beyondNoise := t.agreed() >= farBeyond*t.estimate.Error || pastEveryRun
	t.farWorse = t.agreed() > 0 && t.agreed() >= high && beyondNoise && !t.lastRunWasAsSlow(t.agreed())
}

// againstNewGain compares with main's last two runs, if they agree on a level far better than any before and the attempts
// are high or worse beside it. Two runs are too few to call that a regression, but the old level does not clear it.
func (t *seriesTest) againstNewGain() *seriesTest {
	f, n := t.model, len(t.model.Costs)
	if n < fitting.ThinBelow {
		return nil
	}
	last, high := f.Costs[n-2:], t.fit.Cost.Gap(t.level, t.rule.Tiers.High)
	if slices.Max(last) > slices.Min(f.Costs[:n-2])-high || math.Abs(last[0]-last[1]) > max(t.gap, stats.Stray*f.Noise.Sigma) {
		return nil
	}
	fresh := t.newTest(FromHistory, f, t.fit.Cost.OfAll(valuesOf(t.alone)), stats.Median(last), len(last))
	fresh.noteSuspicion()
	return fresh
}

// markUndecided keeps a series that nothing cleared from passing, if it looks far worse.
func (j *judge) markUndecided(c *seriesCase) {
	looksHigh := c.farWorse && reaches(c.worse, max(c.rule.Tiers.High, c.rule.Tiers.start(c.rule.FailOn)))
	cannotCompare := c.fit == nil && c.problem != "" && c.rule.FailOn != Never
	c.Undecided = c.Status == Unstable && (looksHigh || cannotCompare)
}

func (j *judge) whatWouldSettle(c *seriesCase) string {
	switch {
	case c.problem != "":
		return c.problem
	case j.comparing:
		return "To settle it, give each side more runs."
	case c.Pairs > 0:
		return "To settle it, use a quieter runner, or raise max_pairs and pair_budget."
	case j.Policy.RanSuites:
		return "To settle it, run the job again once the base commit can be measured here."
	}
	return "To settle it, judge three measurements together, or use `gatehouse ci`."
}

package gate

import (
	"cmp"
	"strings"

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
	t.farWorse = t.agreed() > 0 && t.agreed() >= max(high, farBeyond*t.estimate.Error) && !t.lastRunWasAsSlow(t.agreed())
}

// markUndecided keeps a series that nothing cleared from passing, if it looks far worse.
func (j *judge) markUndecided(c *seriesCase) {
	looksHigh := c.farWorse && reaches(c.worse, max(c.rule.Tiers.High, c.rule.Tiers.start(c.rule.FailOn)))
	cannotCompare := c.fit == nil && c.problem != "" && c.rule.FailOn != Never
	if c.Undecided = c.Status == Unstable && (looksHigh || cannotCompare); c.Undecided {
		c.Reason = strings.TrimSpace(c.Reason + " " + cmp.Or(c.problem, j.whatWouldSettle(c)))
	}
}

func (j *judge) whatWouldSettle(c *seriesCase) string {
	switch {
	case j.comparing:
		return "To settle it, give each side more runs."
	case c.Pairs > 0:
		return "To settle it, use a quieter runner, or raise max_pairs and pair_budget."
	case j.Policy.RanSuites:
		return "To settle it, run the job again once the base commit can be measured here."
	}
	return "To settle it, judge three measurements together, or use `gatehouse ci`."
}

package gate

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"sync"

	"gatehouse/baselines/fitting"
	"gatehouse/internal/display"
	"gatehouse/internal/stats"
)

// testAgainstBase settles the series whose base commit was measured too. That
// comparison is free of the runner's speed and software, so it overrules history.
func (j *judge) testAgainstBase() {
	cases := slices.DeleteFunc(slices.Clone(j.cases), func(c *seriesCase) bool { return c.fit == nil || len(c.pairs) == 0 && c.Status != "" })
	comparisons, pValues, risks := make([]comparison, len(cases)), make([]float64, len(cases)), make([]float64, len(cases))
	inParallel(len(cases), func(i int) { comparisons[i] = cases[i].unpaired() })
	for i, c := range cases {
		if len(c.pairs) > 0 && !j.comparing {
			j.screenPairs(c)
			comparisons[i] = c.paired()
		}
		pValues[i], risks[i] = comparisons[i].pValue(), comparisons[i].risk()
	}
	// Half, as for a two-sided test.
	budget := (1 - j.verdict.Confidence) / 2
	perLook := budget
	if !j.comparing {
		perLook /= stats.Looks
	}
	bars := evidenceBars{look: stats.Cutoff(pValues, risks, perLook), last: stats.Cutoff(pValues, risks, budget), alone: budget}
	// Under Welch's test each series has a quantile of its own, which is slow to find and then remembered.
	inParallel(len(cases), func(i int) { comparisons[i].estimate.Beyond(bars.look) })
	for i, c := range cases {
		j.decideByBase(c, comparisons[i], bars)
	}
	if len(cases) > 0 {
		// Controls serve a comparison with history, which is now over.
		for _, c := range j.cases {
			c.Remeasure = false
		}
	}
}

// evidenceBars are the p-values up to which pairs show a change.
type evidenceBars struct {
	look  float64 // at any of the looks
	last  float64 // when no more pairs can be had
	alone float64 // where history has picked the series out, which is evidence of its own
}

func (j *judge) decideByBase(c *seriesCase, k comparison, bars evidenceBars) {
	status, harmless := c.harmless(k)
	before := c.Finding
	if j.clearedByHistory(c) && k.estimate.Value < k.gap && !harmless {
		return // more pairs would only buy precision
	}
	c.Reason, c.Pairs = "", 0
	if k.basis == FromPairs {
		c.Pairs = len(c.pairs) + c.unevenPairs
	}
	c.farWorse = c.farWorse || c.pairsLookWorse(k)
	onlyDisturbedAttempts := c.Pairs == 0 && c.inconclusive && !harmless
	onlyDisturbedPairs := c.tooFewEven && (c.baseDisturbed || !harmless)
	if onlyDisturbedAttempts || onlyDisturbedPairs {
		j.settleDisturbedPairs(c, k, bars.look)
		return
	}
	if k.estimate.Value < k.gap && j.ranOneBuild(c) {
		c.settleOneBuild()
		return
	}
	more := c.Pairs > 0 && c.Pairs < j.Policy.MaxPairs && !c.nothingToGain(k)
	switch {
	case status == Improved && !c.shows(k.mirrored(), bars, more):
		status, c.Reason = Unchanged, notShownBetter
		if more && c.Pairs < pairsForAGain {
			status, c.Reason = Suspect, ""
		}
	case harmless:
	case c.shows(k, bars, more):
		status = Regressed
	case more:
		status = Suspect
	case before.Status == Regressed && k.estimate.Value >= k.gap && len(c.pairs) < confirming:
		status, c.Reason = Regressed, "History shows it, and there are too few pairs with the base commit to overrule that."
	case c.Pairs > 0:
		status, c.Reason = Unstable, fmt.Sprintf("After %d pairs with the base commit, a change of %g%% is neither shown nor ruled out.", c.Pairs, c.rule.Tiers.Low)
	default:
		status, c.Reason = Unstable, fmt.Sprintf("There are too few measurements, or too much noise, to show or rule out %g%%.", c.rule.Tiers.Low)
	}
	j.settle(c, status, k, bars.look)
	c.reconsiderDisturbance()
	if c.cleared = c.flagged && status != Suspect && k.estimate.Value < k.gap; c.cleared && before.Change != nil {
		_, worse, _ := before.worseRange()
		c.Reason = strings.TrimSpace(fmt.Sprintf("It is %s worse than its history, but the base commit is about as slow on this runner. %s", display.Percent(worse), c.Reason))
	}
}

// clearedByHistory is false of a short history, whose level may be one unlucky run's, and in ci of one that ends before the base.
func (j *judge) clearedByHistory(c *seriesCase) bool {
	stale := j.Policy.RanSuites && c.Pinned == "" && !c.baseline.RanAtBase(c.Suite)
	return c.Status == Unchanged && len(c.fit.Costs) >= fitting.ThinBelow && !stale
}

// shows reports whether a comparison with the base commit shows a change for the worse.
func (c *seriesCase) shows(k comparison, bars evidenceBars, more bool) bool {
	p, alone := k.pValue(), bars.alone
	if more && c.Pairs > confirming {
		alone /= stats.Looks // history's word counts once, and noise gets a new chance at every look
	}
	switch {
	case c.flagged && p <= alone && !k.swapped:
		return true
	case more:
		// Two pairs can agree by luck, and a wide interval could put the change in the wrong tier.
		return p <= bars.look && c.Pairs >= confirming && k.margin <= max(k.gap, k.estimate.Value/2)
	}
	surelyHigh := k.estimate.Value-k.margin >= math.Abs(c.fit.Cost.Gap(k.level, c.rule.Tiers.High))
	return p <= bars.last || p < 1 && surelyHigh
}

const (
	// pairsForAGain is the most pairs spent on showing an improvement.
	pairsForAGain = 6
	// A series that looks harmless gets no more pairs than these, once medium or else high is ruled out.
	pairsUnderMedium, pairsUnderHigh = 9, 19
)

// nothingToGain reports whether more pairs could hardly turn the gate red.
func (c *seriesCase) nothingToGain(k comparison) bool {
	worst, relative := c.fit.Cost.Worse(k.level, k.level+k.estimate.Value+k.margin)
	rulesOut := func(tier Severity, pairs int) bool {
		return relative && c.Pairs >= pairs && worst < c.rule.Tiers.start(tier)
	}
	looksHarmless := k.estimate.Value < k.gap/2
	return rulesOut(c.rule.FailOn, confirming) || looksHarmless && (rulesOut(Medium, pairsUnderMedium) || rulesOut(High, pairsUnderHigh))
}

// pairsLookWorse reports whether the interval, or else every one of three pairs or more, says worse.
func (c *seriesCase) pairsLookWorse(k comparison) bool {
	notWorse := func(p pair) bool { return p.difference(c.fit.Cost, median).Value < k.gap }
	return k.estimate.Value > k.margin || len(c.pairs) >= confirming && !slices.ContainsFunc(c.pairs, notWorse)
}

// inParallel calls work for each index below count, on all cores if there are enough to share.
func inParallel(count int, work func(i int)) {
	const leastShare = 200
	workers := min(runtime.GOMAXPROCS(0), 1+count/leastShare)
	share := func(worker int) {
		for i := count * worker / workers; i < count*(worker+1)/workers; i++ {
			work(i)
		}
	}
	var others sync.WaitGroup
	for worker := 1; worker < workers; worker++ {
		others.Go(func() { share(worker) })
	}
	share(0)
	others.Wait()
}

package gate

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"

	"gatehouse/baselines/fitting"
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
	cutoff := stats.Cutoff(pValues, risks, perLook)
	// Under Welch's test each series has a quantile of its own, which is slow to find and then remembered.
	inParallel(len(cases), func(i int) { comparisons[i].estimate.Beyond(cutoff) })
	for i, c := range cases {
		j.decideByBase(c, comparisons[i], cutoff, budget)
	}
	if len(cases) > 0 {
		// Controls serve a comparison with history, which is now over.
		for _, c := range j.cases {
			c.Remeasure = false
		}
	}
}

// paired estimates the difference within pairs, by a trimmed mean: on a busy
// machine a few pairs are far off, and they would swamp a plain one.
func (c *seriesCase) paired() comparison {
	differences, bases := make([]float64, len(c.pairs)), make([]float64, len(c.pairs))
	for i, p := range c.pairs {
		bases[i] = c.fit.Cost.Of(*p.base.Value)
		differences[i] = c.fit.Cost.Of(*p.change.Value) - bases[i]
	}
	// A few pairs can agree by luck; two pairs' worth of the expected noise keeps that from showing a regression.
	expected := stats.Noise{Sigma: math.Sqrt2 * fitting.AssumedNoise, Freedom: 2}
	if c.onMain {
		expected.Sigma = math.Sqrt2 * min(c.fit.Noise.Sigma, fitting.AssumedNoise)
	}
	estimate := stats.TrimmedMean(differences, expected)
	return c.comparisonWith(FromPairs, stats.Median(bases), estimate, estimate.Margin(c.rule.Confidence))
}

func (j *judge) decideByBase(c *seriesCase, k comparison, cutoff, budget float64) {
	before, earlier := c.Status, c.Change
	clearedByHistory := (before == Unchanged || before == Improved || before == Unstable) && c.byHistory < k.gap
	if clearedByHistory && k.estimate.Value < k.gap {
		// Neither history nor the base sees a regression, so more pairs would only buy precision.
		if _, harmless := c.harmless(k); !harmless {
			return
		}
	}
	c.Reason, c.Pairs = "", 0
	if k.basis == FromPairs {
		c.Pairs = len(c.pairs) + c.unevenPairs
	}
	status, harmless := c.harmless(k)
	onlyDisturbedAttempts := c.Pairs == 0 && c.inconclusive && !harmless
	onlyDisturbedPairs := c.tooFewEven && (c.baseDisturbed || !harmless)
	if onlyDisturbedAttempts || onlyDisturbedPairs {
		j.settleDisturbedPairs(c, k, cutoff)
		return
	}
	// Pairs that have refuted what history suspected need not go on to rule out the threshold.
	refuted := before != "" && k.estimate.Value < k.gap && k.estimate.Value+k.margin < c.byHistory
	more := c.Pairs > 0 && c.Pairs < j.Policy.MaxPairs && !refuted
	tight := k.margin <= max(k.gap, k.estimate.Value/2)
	switch {
	case harmless:
	// Where history shows a regression already, the pairs need only agree.
	case k.pValue() <= cutoff && (tight || !more), before == Regressed && k.pValue() <= budget:
		status = Regressed
	case more:
		status = Suspect
	case before == Regressed && k.estimate.Value >= k.gap && len(c.pairs) < confirming:
		status, c.Reason = Regressed, "History shows it, and there are too few pairs with the base commit to overrule that."
	case c.Pairs > 0:
		status, c.Reason = Unstable, fmt.Sprintf("After %d pairs with the base commit, a change of %g%% is neither shown nor ruled out.", c.Pairs, c.rule.Tiers.Low)
	default:
		status, c.Reason = Unstable, fmt.Sprintf("There are too few measurements, or too much noise, to show or rule out %g%%.", c.rule.Tiers.Low)
	}
	j.settle(c, status, k, cutoff)
	suspected := before == Regressed || c.inconclusive && (harmless || refuted)
	c.reconsiderDisturbance(refuted)
	if c.cleared = suspected && status != Regressed && status != Suspect; c.cleared && earlier != nil && (harmless || refuted) {
		c.Reason = fmt.Sprintf("It is %+.3g%% from its history, but the base commit is about as slow on this runner.", earlier.Percent)
	}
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

package gate

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"gatehouse/baselines/fitting"
	"gatehouse/internal/stats"
)

// confirming is how many attempts confirm a regression. Past that many, which
// takes a second CI job, a majority does: one lucky pass clears nothing.
const confirming = 3

func agreeing(attempts int) int { return min(attempts, max(confirming, attempts/2+1)) }

// seriesTest is a series' attempts compared with a model of its past.
type seriesTest struct {
	*seriesCase
	comparison
	model     *fitting.Fit
	distances []float64 // of each attempt from the level, worst first
	// moved says that the level is not the model's, so the model's modes and
	// last run say nothing about it.
	moved bool
}

func (c *seriesCase) newTest(basis Basis, model *fitting.Fit, costs []float64, level float64, levelRuns int) *seriesTest {
	t := &seriesTest{seriesCase: c, model: model}
	for _, cost := range costs {
		t.distances = append(t.distances, cost-level)
	}
	slices.Sort(t.distances)
	slices.Reverse(t.distances)
	// Attempts share their job's runner and build, so more of them do not narrow the interval.
	estimate := stats.Estimate{Value: stats.Median(t.distances), Freedom: model.Noise.Freedom,
		Error: model.Noise.Sigma * math.Sqrt(1+1/float64(levelRuns))}
	margin := max(model.Margin(c.rule.Confidence), estimate.Margin(c.rule.Confidence))
	t.comparison = c.comparisonWith(basis, level, estimate, margin)
	t.moved = math.Abs(level-model.Level) > t.gap/2
	return t
}

// historyTest compares with the pin, else with a level that main's last two
// runs share with the attempts, else with main's established level.
func (c *seriesCase) historyTest() *seriesTest {
	f, costs := c.fit, c.fit.Cost.OfAll(valuesOf(c.alone))
	if len(f.Costs) < fitting.ThinBelow {
		f.Noise.Sigma = max(f.Noise.Sigma, c.samplingError())
	}
	if pin := c.past.Pin; pin != nil {
		c.Pinned = pin.Commit
		return c.newTest(FromHistory, f, costs, c.comparedLevel(), pin.Runs)
	}
	established := c.newTest(FromHistory, f, costs, f.Level, f.LevelRuns)
	if n := len(f.Costs); n >= fitting.ThinBelow {
		last, reach := f.Costs[n-2:], stats.Stray*f.Noise.Sigma
		fresh := c.newTest(FromHistory, f, costs, stats.Median(last), len(last))
		shift := fresh.level - f.Level
		movedTogether := math.Abs(shift) > max(reach, fresh.gap/2) && math.Abs(last[0]-last[1]) < reach
		attemptsAreNearer := math.Abs(fresh.estimate.Value) < math.Abs(established.estimate.Value)
		if movedTogether && attemptsAreNearer && (shift > 0 || fresh.estimate.Value < fresh.gap) {
			c.Reason = "Compared with main's last two runs, which have moved to a new level."
			return fresh
		}
	}
	return established
}

// samplingError is the least that a run's median can be trusted to, going by
// its samples. A longer history has shown that already.
func (c *seriesCase) samplingError() float64 {
	costs := sampleCosts(c.fit.Cost, c.alone[:1])
	if len(costs) < 2 {
		return 0
	}
	return stats.NoiseOf(costs).Sigma * math.Sqrt(math.Pi/2/float64(len(costs)))
}

// bad counts the attempts that are past the threshold and outside the noise.
func (t *seriesTest) bad() (count int) {
	bar := max(t.gap, t.estimate.Margin(t.rule.Confidence))
	for count < len(t.distances) && t.distances[count] >= bar {
		count++
	}
	return count
}

// agreed is the distance that enough attempts reach.
func (t *seriesTest) agreed() float64 { return t.distances[agreeing(len(t.distances))-1] }

// seenOnMain says how main has been at this distance from its level by itself, if it has.
func (t *seriesTest) seenOnMain(distance float64, attempts int) string {
	if t.moved {
		return ""
	}
	f, cost := t.model, t.level+distance
	noise := 2 * f.Noise.Sigma
	if t.lastRunWasAsSlow(distance) {
		return "Main's last run was about as slow, or slower, so main may just have moved."
	}
	// A spell of good luck looks like an improvement for a few runs.
	if before := len(f.Costs) - f.LevelRuns - 1; f.LevelRuns < fitting.ThinBelow && before >= 0 {
		if earlier := f.Costs[before] - f.Residuals[before]; earlier > f.Level && cost < earlier+max(t.gap, noise) {
			return fmt.Sprintf("Main was about as slow, or slower, until %d runs ago: too few to hold a change to its new level.", f.LevelRuns)
		}
	}
	if excursions := t.excursions(cost, attempts); excursions >= max(attempts, 2) {
		if cost > slices.Max(f.Costs)+t.gap {
			return fmt.Sprintf("Main had %d slow spells in its last %d runs, though none this slow.", excursions, len(f.Costs))
		}
		return fmt.Sprintf("Main itself was this slow on %d separate occasions in its last %d runs.", excursions, len(f.Costs))
	}
	return ""
}

func (t *seriesTest) lastRunWasAsSlow(distance float64) bool {
	f := t.model
	noise, last := 2*f.Noise.Sigma, f.Costs[len(f.Costs)-1]
	return !t.moved && last-f.Level > noise && t.level+distance < last+max(t.gap, noise)
}

const notShownBetter = "It is no worse. It may be better, but the evidence is too weak to say so."

// mirrored is the test with better and worse swapped, so that an improvement needs the evidence of a regression.
func (t *seriesTest) mirrored() *seriesTest {
	negated := func(costs []float64) []float64 {
		costs = slices.Clone(costs)
		floats.Scale(-1, costs)
		return costs
	}
	model, m := *t.model, *t
	model.Level, model.Costs, model.Residuals = -model.Level, negated(model.Costs), negated(model.Residuals)
	m.model, m.level, m.estimate.Value, m.distances = &model, -t.level, -t.estimate.Value, negated(t.distances)
	slices.Reverse(m.distances)
	return &m
}

// excursions counts main's own moves to about this cost. One measurement could
// be a spike of any height, but attempts that agree have found a mode.
func (t *seriesTest) excursions(cost float64, attempts int) int {
	f := t.model
	near, high := max(2*f.Noise.Sigma, t.gap/2), math.Inf(1)
	if attempts >= confirming {
		high = cost + near
	}
	return f.Excursions(max(cost-near, (f.Level+cost)/2), high)
}

// showsRegression reports whether this series, taken alone, is regressed.
func (t *seriesTest) showsRegression(cutoff float64) bool {
	needed := agreeing(len(t.distances))
	return t.bad() >= needed && t.pValue() <= cutoff && t.seenOnMain(t.agreed(), min(needed, confirming)) == ""
}

// couldShowRegression reports whether more attempts like the bad ones would show one.
func (t *seriesTest) couldShowRegression(more int) bool {
	bad, needed := t.bad(), agreeing(len(t.distances)+more)
	return more > 0 && bad > 0 && bad+more >= needed && t.seenOnMain(t.distances[bad-1], min(needed, confirming)) == ""
}

func (j *judge) testAgainstHistory() {
	var tests, disturbed []*seriesTest
	used := 0
	for _, c := range j.cases {
		if c.Status != "" || !c.onMain || len(c.alone) == 0 {
			continue
		}
		used = max(used, j.attemptsAt(c))
		if c.inconclusive {
			disturbed = append(disturbed, c.historyTest())
		} else {
			tests = append(tests, c.historyTest())
		}
	}
	pValues, risks := make([]float64, len(tests)), make([]float64, len(tests))
	for i, t := range tests {
		pValues[i], risks[i] = t.pValue(), t.risk()
	}
	budget := 1 - j.verdict.Confidence
	cutoff, alone := stats.Cutoff(pValues, risks, budget), stats.Cutoff(nil, risks, budget)
	suspects := slices.DeleteFunc(slices.Clone(tests), func(t *seriesTest) bool { return !t.showsRegression(cutoff) })
	confirmed := beyondPastSpikes(suspects, tests, budget)
	for _, t := range tests {
		j.decide(t, confirmed[t], j.verdict.MaxAttempts-used, alone)
	}
	for _, t := range disturbed {
		j.settleDisturbed(t, j.verdict.MaxAttempts-used, budget)
	}
	j.testAgainstPeers(tests, used, budget)
}

func (j *judge) decide(t *seriesTest, confirmed bool, more int, cutoff float64) {
	status, harmless := t.harmless(t.comparison)
	t.noteSuspicion()
	switch {
	case (t.couldShowRegression(more) || more > 0 && t.farWorse) && j.couldBlock(t, cutoff):
		status = Suspect
	case confirmed:
		status = Regressed
		if t.margin >= t.estimate.Value {
			t.Reason = strings.TrimSpace(t.Reason + " The interval is wide to hold main's rare spikes, which do not account for this.")
		}
	case !harmless || t.bad() > 0 && 2*t.bad() >= len(t.distances):
		status, t.Reason = Unstable, t.whyUnstable(cutoff)
	case t.undoesAGain():
		status, t.Reason = Unstable, "Main's last run was much faster than this, and may be the start of a new level."
		if fresh := t.againstNewGain(); fresh != nil {
			t = fresh
			t.Reason = "Compared with main's last two runs, which are much faster than all before them."
		}
	case status == Improved && t.mainIsAlreadyThere():
		status, t.Reason = Unchanged, "Main's last run was as fast, so main may just have moved."
	case status == Improved && !t.mirrored().showsRegression(cutoff):
		status, t.Reason = Unchanged, notShownBetter
	}
	if t.bad() > 0 && t.bad() < len(t.distances) && (status == Suspect || status == Unstable) {
		// Attempts that disagree show more noise than the history did, until a majority outvotes the rest.
		t.margin = max(t.margin, (t.distances[0]-t.distances[len(t.distances)-1])/2)
	}
	j.settle(t.seriesCase, status, t.comparison, cutoff)
	if status == Unstable && t.bad() == 0 && t.Detectable >= t.Threshold+1 && t.Detectable < 100 {
		t.Reason += fmt.Sprintf(" The smallest change that it can show is %.0f%%.", t.Detectable)
	}
	if drift, ok := t.fit.Cost.Worse(t.level, t.fit.Level); t.Pinned != "" && t.moved && ok && drift > 0 {
		t.Reason = strings.TrimSpace(fmt.Sprintf("Main itself is %.3g%% worse than at its pin. %s", drift, t.Reason))
	}
}

// couldBlock spares the runner from measuring again what cannot turn the gate red.
func (j *judge) couldBlock(t *seriesTest, cutoff float64) bool {
	worst := t.comparison
	worst.estimate.Value = t.distances[0]
	j.settle(t.seriesCase, Regressed, worst, cutoff)
	return t.Severity.rank() >= t.rule.FailOn.rank() && j.mutedOrAccepted(t.seriesCase) == ""
}

func (t *seriesTest) undoesAGain() bool {
	last, far := t.model.Costs[len(t.model.Costs)-1]-t.level, max(t.gap, stats.Stray*t.estimate.Error)
	return t.Pinned == "" && last < -far && t.estimate.Value-last > far
}

func (t *seriesTest) mainIsAlreadyThere() bool {
	last := t.model.Costs[len(t.model.Costs)-1] - t.level
	return t.Pinned == "" && last < -t.margin && t.estimate.Value > last-t.gap
}

func (t *seriesTest) whyUnstable(cutoff float64) string {
	bad, attempts := t.bad(), len(t.distances)
	switch {
	case bad == 0 && len(t.model.Costs) < fitting.ThinBelow:
		return fmt.Sprintf("Its history is too short to rule out %g%%.", t.rule.Tiers.Low)
	case bad == 0 && t.margin < t.gap:
		return fmt.Sprintf("It is too close to the threshold of %g%% to tell.", t.rule.Tiers.Low)
	case bad == 0:
		return fmt.Sprintf("It varies too much from run to run to rule out %g%%.", t.rule.Tiers.Low)
	}
	if reason := t.seenOnMain(t.distances[bad-1], min(agreeing(attempts), confirming)); reason != "" {
		return reason
	}
	switch {
	case bad < agreeing(attempts):
		return fmt.Sprintf("It was worse in only %d of %d attempts.", bad, attempts)
	case t.pValue() > cutoff:
		return "It looks worse, but among this many series noise alone would do that too often."
	}
	return "It looks worse, but main's own runs have had spikes as large that went away. More attempts would tell."
}

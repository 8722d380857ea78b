package gate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gatehouse/baselines"
	"gatehouse/baselines/fitting"
	"gatehouse/internal/display"
	"gatehouse/internal/stats"
	"gatehouse/warehouse/result"
)

// seriesCase is a Finding and what it is worked out from. A case is open until
// it has a status.
type seriesCase struct {
	Finding
	rule     Rule
	baseline *baselines.Baseline
	past     *baselines.Series // nil for a new series
	onMain   bool              // the past is main's, not the base commit's runs

	alone      []measurement // attempts that worked, other than those in pairs
	pairs      []pair
	references []measurement
	failure    *measurement // of this very series
	screening
	suspicion

	fit      *fitting.Fit
	smallest float64 // change that its history can show, in percent
	worse    float64 // in percent, for sorting
	vanished bool    // it is missing from a suite that was run whole
	cleared  bool    // history said regressed, and the base commit is as slow
}

// openCases makes a case of each gated series, and settles those that have
// nothing to compare.
func (j *judge) openCases() {
	var failures []measurement // of series with no past, which may stand for others
	var taken []*seriesCase
	related := map[seriesID][]measurement{}
	for _, m := range j.all {
		current := j.current(m.attempts)
		if len(current) == 0 {
			continue
		}
		// An attempt that failed may not know its unit or its direction.
		first := current[max(slices.IndexFunc(current, measurement.worked), 0)]
		c := j.newCase(m.testbed, first.run.Suite, first.Series, first.Unit, first.Better)
		c.failZeros(current)
		failed, restates := j.firstFailure(c, current), first.Restates
		if j.baseJudges(c) {
			restates = "" // a change cannot take its own series out of the gate
		}
		switch onlyShown := j.Policy.OnlyShows(m.testbed, first.Series, restates); {
		case onlyShown && first.IsTrainingLoss():
			j.judgeLearning(c, m)
		case onlyShown:
			id := seriesID{m.testbed, result.Series{Benchmark: first.Benchmark, Params: first.Params, Metric: restates}.Key()}
			related[id] = append(related[id], first)
			continue
		case failed >= 0 && (!c.hasPast() || j.Policy.OnlyShows(m.testbed, c.Series, c.past.Restates)):
			failures = append(failures, current[failed])
			continue
		case failed >= 0:
			c.fail(current[failed].Result)
			j.retryIfDisturbed(c, current[failed], len(current))
		case c.Better == "":
			j.ungated = append(j.ungated, c)
			continue
		default:
			c.take(m, first)
			taken = append(taken, c)
		}
		j.cases = append(j.cases, c)
	}
	inParallel(len(taken), func(i int) { taken[i].fitPast() })
	for _, c := range taken {
		j.screen(c)
	}
	j.addAbsent(failures)
	for i := 0; i < len(j.cases) && len(related) > 0; i++ {
		c := j.cases[i]
		j.addRelated(c, related[seriesID{c.Testbed, c.Key()}])
	}
}

// baseJudges reports whether a series is more than a restatement at the base commit, or else on main.
func (j *judge) baseJudges(c *seriesCase) bool {
	if base := j.reference[c.Testbed].Find(c.Series, c.Unit); base != nil && len(base.Values) > 0 {
		return base.Restates == ""
	}
	return c.hasPast() && c.past.Restates == ""
}

func (j *judge) newCase(testbed, suite string, series result.Series, unit string, better result.Direction) *seriesCase {
	c := &seriesCase{rule: j.Policy.RuleFor(testbed, series), baseline: j.history[testbed], onMain: true}
	c.past = c.baseline.Find(series, unit)
	// Main may have changed the unit since its last run.
	if base := j.reference[testbed].Find(series, unit); base != nil && (!c.hasPast() || c.past.Unit != unit && base.Unit == unit) {
		c.baseline, c.past, c.onMain = j.reference[testbed], base, false
	}
	c.Finding = Finding{Testbed: testbed, Suite: suite, Series: series, Unit: unit,
		Better: cmp.Or(c.rule.Better, better), Threshold: c.rule.Tiers.Low, FormerNames: baselines.FormerNames(testbed, series, j.history[testbed].Decisions)}
	if c.past != nil {
		// A change cannot turn its own gate round.
		c.Better = cmp.Or(c.rule.Better, c.past.Better, better)
	}
	return c
}

// failZeros takes a time or a rate of zero or less for the failure that it is.
func (c *seriesCase) failZeros(attempts []measurement) {
	for i, m := range attempts {
		if m.worked() && c.hasPast() && m.Unit == c.past.Unit && c.past.Impossible(*m.Value) {
			failed := *m.Result
			failed.Outcome, failed.Value, failed.Message = result.Failed, nil, "it reported "+display.Value(*m.Value, m.Unit)+", which no work can give"
			attempts[i].Result = &failed
		}
	}
}

func (c *seriesCase) hasPast() bool { return c.past != nil && len(c.past.Values) > 0 }

// take fills in the measurements of a series that worked.
func (c *seriesCase) take(m *measured, first measurement) {
	attempts := inUnit(m.attempts, c.Unit)
	c.references = inUnit(ofLastBase(m.references), c.Unit)
	c.pairs, c.alone = pairUp(attempts, c.references)
	c.Values, c.Spread = valuesOf(attempts), first.Spread()
	c.Value, c.Message = new(stats.Median(c.Values)), first.Message
	switch {
	case !c.hasPast():
		c.Status = New
	case c.past.Unit != c.Unit:
		c.Status, c.Reason = Unstable, fmt.Sprintf("It was measured in %q, which cannot be converted to %q.", c.past.Unit, c.Unit)
		c.past, c.problem = nil, "To settle it, keep the old unit, or accept the change."
	}
}

// fitPast models the past of a series that is to be compared with it.
func (c *seriesCase) fitPast() {
	if c.Status != "" {
		return
	}
	others := slices.Concat(c.Values, valuesOf(c.references))
	if c.past.Pin != nil {
		others = append(others, c.past.Pin.Value)
	}
	c.fit = fitting.Of(&c.past.Track, c.past.Typical, c.Better, others...)
}

func (c *seriesCase) fail(failure *result.Result) {
	c.Status, c.Reason = Failed, whyFailed(failure)
	if c.past.Broken {
		c.Status, c.Reason = Unstable, "It did not work in the last baseline run either. "+c.Reason
	}
	c.showLevel()
}

// showLevel gives the baseline of a series that has no value to compare.
func (c *seriesCase) showLevel() {
	c.Unit = c.past.Unit
	fit := fitting.Of(&c.past.Track, c.past.Typical, c.Better)
	c.Baseline = new(fit.Cost.Value(fit.Level))
}

func whyFailed(res *result.Result) string {
	what := map[result.Outcome]string{result.OutOfMemory: "It ran out of memory", result.Wrong: "Its output was wrong",
		result.TimedOut: "It timed out", result.Skipped: "It was skipped"}[res.Outcome]
	what = cmp.Or(what, "It failed")
	message := strings.TrimRight(strings.TrimSpace(res.Message), ".")
	for _, subject := range []string{"the suite", "the worker"} {
		if strings.HasPrefix(message, subject+strings.TrimPrefix(what, "It")) {
			return "T" + message[1:] + "." // which says all that
		}
	}
	if message != "" {
		what += ": " + message
	}
	return what + "."
}

// comparedLevel is the cost of its pin, or else of its level.
func (c *seriesCase) comparedLevel() float64 {
	if c.past.Pin != nil {
		return c.fit.Cost.Of(c.past.Pin.Value)
	}
	return c.fit.Level
}

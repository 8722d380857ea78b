package gate

import (
	"cmp"
	"maps"
	"slices"

	"gatehouse/baselines"
	"gatehouse/warehouse/result"
)

// addAbsent makes cases of the baseline's series that were not measured. A
// crash leaves one failure for many absent series: each of those has failed,
// and the others are missing.
func (j *judge) addAbsent(failures []measurement) {
	explained := make([]bool, len(failures))
	for _, testbed := range j.verdict.Testbeds {
		suites := j.suitesOn(testbed)
		for _, past := range expectedSeries(j.history[testbed], j.reference[testbed]) {
			m := j.find(testbed, past.Series)
			measured := m != nil && len(j.current(m.attempts)) > 0
			if measured || !past.Current || past.Broken || j.Policy.OnlyShows(testbed, past.Series, past.Restates) {
				continue
			}
			c := j.newCase(testbed, past.Suite, past.Series, past.Unit, past.Better)
			failure := slices.IndexFunc(failures, func(f measurement) bool { return standsFor(f, testbed, past) })
			switch {
			case failure >= 0:
				explained[failure] = true
				c.fail(failures[failure].Result)
			case suites[past.Suite] && c.Better != "":
				c.Status, c.vanished = Missing, j.Policy.RanSuites && j.baseStillHas(testbed, past)
				if c.vanished {
					c.Reason = "The suite no longer reports it."
				}
				c.showLevel()
			default:
				continue
			}
			j.cases = append(j.cases, c)
		}
	}
	for i, failure := range failures {
		if !explained[i] {
			j.cases = append(j.cases, j.unexplained(failure))
		}
	}
}

// baseStillHas goes by history unless the base commit has run the suite: main may have removed the series since its last run.
func (j *judge) baseStillHas(testbed string, past *baselines.Series) bool {
	base := j.reference[testbed]
	ranSuite := slices.ContainsFunc(base.Runs, func(run result.Run) bool { return run.Suite == past.Suite })
	return !ranSuite || base.Find(past.Series, past.Unit) != nil
}

// suitesOn lists the suites that were measured whole. One that was not chosen is not missing.
func (j *judge) suitesOn(testbed string) map[string]bool {
	suites := map[string]bool{}
	for _, run := range j.Runs {
		if run.Testbed == testbed && run.Role != result.Reference && run.Environment[result.PartialKey] == "" {
			suites[run.Suite] = true
		}
	}
	return suites
}

func standsFor(failure measurement, testbed string, past *baselines.Series) bool {
	if failure.run.Testbed != testbed {
		return false
	}
	if failure.Metric == result.SuiteMetric {
		return past.Suite == failure.run.Suite && result.InCell(past.Series, failure.Params)
	}
	return past.Benchmark == failure.Benchmark && past.Params.Includes(failure.Params)
}

// unexplained is the case of a failure that took no known series with it.
func (j *judge) unexplained(failure measurement) *seriesCase {
	c := j.newCase(failure.run.Testbed, failure.run.Suite, failure.Series, failure.Unit, failure.Better)
	c.Status, c.Reason = New, "It has not worked in the baseline either. "+whyFailed(failure.Result)
	suiteWorked := func(b *baselines.Baseline) bool {
		return slices.ContainsFunc(b.Series, func(s *baselines.Series) bool {
			return s.Suite == c.Suite && s.Current && !s.Broken && result.InCell(s.Series, failure.Params)
		})
	}
	// A suite that prints all its results and then crashes has failed too.
	if failure.Metric == result.SuiteMetric && (c.past == nil || !c.past.Current) &&
		(suiteWorked(j.history[c.Testbed]) || suiteWorked(j.reference[c.Testbed])) {
		c.Status, c.Reason = Failed, whyFailed(failure.Result)
	}
	return c
}

// expectedSeries are main's, and the base commit's of each suite that main has not run at that commit.
// Where main has such a series under another suite's name, as after an ingest, the base's name holds.
func expectedSeries(history, base *baselines.Baseline) []*baselines.Series {
	var expected []*baselines.Series
	moved := map[*baselines.Series]bool{}
	for _, s := range base.Series {
		if history.RanAtBase(s.Suite) || isOfAPin(s, base, history) {
			continue
		}
		past := history.Find(s.Series, s.Unit)
		moved[past] = true
		// Only the first pair is of the whole suite, so the last says nothing of what is current.
		current := *cmp.Or(past, s)
		current.Suite, current.Current = s.Suite, true
		expected = append(expected, &current)
	}
	return append(slices.DeleteFunc(slices.Clone(history.Series), func(s *baselines.Series) bool { return moved[s] }), expected...)
}

// isOfAPin reports whether a series was last measured at a pinned commit, which may have had series that main has dropped.
func isOfAPin(s *baselines.Series, base, history *baselines.Baseline) bool {
	return len(s.Runs) > 0 && slices.ContainsFunc(history.Decisions, func(d result.Decision) bool {
		return d.Kind == result.Pin && d.Commit == base.Runs[s.Runs[len(s.Runs)-1]].Commit
	})
}

// withMainsSuite gives a file's run the name of the one suite that has its series on main, if main has none of its own name.
func withMainsSuite(run result.Run, b *baselines.Baseline) result.Run {
	if b.HasSuite(run.Suite) {
		return run
	}
	suites := map[string]bool{}
	for _, res := range run.Results {
		if past := b.Find(res.Series, res.Unit); past != nil {
			suites[past.Suite] = true
		}
	}
	if names := slices.Collect(maps.Keys(suites)); len(names) == 1 {
		run.ID, _ = run.Identity()
		run.Suite = names[0]
	}
	return run
}

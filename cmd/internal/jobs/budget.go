package jobs

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"gatehouse/runners/suitefile"
	"gatehouse/warehouse/result"
)

// suiteBudget is the time that one suite may take in a job: its setups, its
// attempts and the base commit's runs together.
type suiteBudget struct {
	budget, spent time.Duration
	last          time.Duration // of one measurement, and the guess at the next
	exhausted     bool
}

var errOverBudget = errors.New("out of time")

func (m *Measurer) setBudgets(suites []suitefile.Suite) {
	for _, suite := range suites {
		if suite.Budget > 0 {
			m.budgets[suite.Name] = &suiteBudget{budget: suite.Budget}
		}
	}
}

// affords reports whether a suite seems to have time for so many more measurements.
func (m *Measurer) affords(suite string, measurements int) bool {
	a := m.budgets[suite]
	return a == nil || !a.exhausted && a.spent+time.Duration(measurements)*a.last < a.budget
}

// affordable leaves out the suites for which another attempt would take the
// time of a pair with the base commit, which tells more.
func (m *Measurer) affordable(only seriesBySuite) seriesBySuite {
	maps.DeleteFunc(only, func(suite string, _ []result.Series) bool { return !m.affords(suite, 3) })
	return only
}

// countAsTwo takes the time until done is called for that of two measurements, however a pair divides it.
func (m *Measurer) countAsTwo(suite string) (done func()) {
	a := m.budgets[suite]
	if a == nil {
		return func() {}
	}
	before := a.spent
	return func() { a.last = (a.spent - before) / 2 }
}

// exhaust ends a suite's measuring, and says so in the verdict.
func (m *Measurer) exhaust(suite string) {
	if a := m.budgets[suite]; !a.exhausted {
		a.exhausted = true
		m.note("budget", fmt.Sprintf("The suite %q reached its budget of %s, so its verdict rests on what was measured until then.", suite, a.budget))
	}
}

// withinBudget stops a measurement when its suite's time is up. That is an
// error for the first, without which there is nothing to judge.
func (m *Measurer) withinBudget(ctx context.Context, suite string, measure func(context.Context) (result.Run, error)) (result.Run, error) {
	a := m.budgets[suite]
	if a == nil {
		return measure(ctx)
	}
	limited, cancel := context.WithTimeoutCause(ctx, a.budget-a.spent, errOverBudget)
	defer cancel()
	start := time.Now()
	run, err := measure(limited)
	a.last = time.Since(start)
	a.spent += a.last
	switch {
	case err == nil || !errors.Is(context.Cause(limited), errOverBudget):
		return run, err
	case m.attempt == 1:
		return result.Run{}, fmt.Errorf("the suite %q did not finish within its budget of %s: raise the budget, or measure less", suite, a.budget)
	}
	m.exhaust(suite)
	return result.Run{}, nil
}

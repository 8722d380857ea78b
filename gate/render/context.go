package render

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"gatehouse/gate"
	"gatehouse/internal/display"
	"gatehouse/warehouse/result"
)

// Separator stands between the facts of one line.
const Separator = " · "

// Context is what follows the answer: where it was measured, against what, and
// how often.
func (s *Summary) Context(quote display.Quote) []string {
	facts := []string{s.testbeds(quote), s.comparedWith(quote), s.confirmation()}
	if s.verdict.Baseline.Measured {
		facts = append(facts, "base measured on the same runner")
	}
	facts = append(facts, s.duration())
	return slices.DeleteFunc(facts, func(fact string) bool { return fact == "" })
}

func (s *Summary) duration() string {
	const year = 365 * 24 * 3600
	if seconds := s.verdict.Seconds; seconds > 0 && seconds < year {
		return "took " + (time.Duration(math.Ceil(seconds)) * time.Second).String()
	}
	return ""
}

func (s *Summary) testbeds(quote display.Quote) string {
	testbeds := s.verdict.Testbeds
	if len(testbeds) == 0 {
		testbeds = s.names.Testbeds()
	}
	if len(testbeds) > 1 {
		return display.Number(len(testbeds)) + " testbeds" // each row names its own
	}
	return quote(strings.Join(testbeds, ""))
}

func (s *Summary) comparedWith(quote display.Quote) string {
	base := s.verdict.Baseline
	if base.Runs <= 0 {
		return ""
	}
	name := quote(base.Branch)
	if name == "" {
		name = "the baseline"
	}
	if commit := display.Commit(base.Commit, quote); commit != "" {
		name += " at " + commit
	}
	runs := display.Count(base.Runs, "run", "runs")
	if base.ByTime {
		runs += ", chosen by time"
	}
	return fmt.Sprintf("against %s (%s)", name, runs)
}

// confirmation speaks for the least confirmed regression, and so for all.
func (s *Summary) confirmation() string {
	var worse, attempts int
	found := false
	for _, f := range s.Series {
		if f.Status != gate.Regressed || !f.Blocking && s.Series[0].Blocking {
			continue
		}
		if n := worseAttempts(f); !found || n < worse || n == worse && len(f.Values) > attempts {
			worse, attempts, found = n, len(f.Values), true
		}
	}
	if worse < 2 {
		return ""
	}
	return fmt.Sprintf("confirmed %d of %d times", worse, attempts)
}

func worseAttempts(f *gate.Finding) int {
	n := 0
	for _, value := range f.Values {
		if f.Baseline != nil && (f.Better == result.Higher && value < *f.Baseline || f.Better != result.Higher && value > *f.Baseline) {
			n++
		}
	}
	return n
}

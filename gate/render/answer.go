package render

import (
	"fmt"
	"slices"
	"strings"

	"gatehouse/gate"
	"gatehouse/internal/display"
	"gatehouse/warehouse/result"
)

// Tone is how an answer should look.
type Tone string

// Only Good looks like an ordinary pass.
const (
	Good       Tone = "good"
	Bad        Tone = "bad"
	Caution    Tone = "caution"
	Pending    Tone = "pending"
	NoBaseline Tone = "no-baseline"
)

// Answer is the verdict in a few words, none of them the user's.
func (s *Summary) Answer() (string, Tone) {
	v := s.verdict
	answer, tone := "Unknown outcome", Caution
	switch v.Outcome {
	case gate.Fail:
		answer, tone = s.failure(), Bad
	case gate.Remeasure:
		answer, tone = s.doubt(), Pending
	case gate.Pass:
		answer, tone = s.pass()
	}
	switch {
	case !v.ReportOnly:
		return answer, tone
	case v.Outcome == gate.Pass:
		return answer + " (report only)", tone
	}
	return answer + " (report only, not blocking)", Caution
}

func (s *Summary) failure() string {
	problems := append(s.countProblems(), s.gaps(func(f *gate.Finding) bool { return f.Blocking })...)
	if len(problems) == 0 {
		return "The gate failed"
	}
	return list(problems) + s.worst()
}

func (s *Summary) doubt() string {
	answer := "Measure again"
	if n := s.counts[gate.Suspect]; n > 0 {
		answer += ": " + display.Number(n) + " series in doubt"
	}
	if v := s.verdict; v.Attempts > 0 && v.MaxAttempts > v.Attempts {
		answer += fmt.Sprintf(" after attempt %d of %d", v.Attempts, v.MaxAttempts)
	}
	if problems := s.countProblems(); len(problems) > 0 {
		answer += "; so far " + list(problems) + s.worst()
	}
	return answer
}

func (s *Summary) pass() (string, Tone) {
	problems, gaps := s.countProblems(), s.gaps(Any)
	judged := s.counts[gate.Unchanged] + s.counts[gate.Improved]
	switch base := s.verdict.Baseline; {
	case len(problems) > 0:
		answer := "Passed with " + list(problems) + s.worst() + " (" + s.whyNotBlocking() + ")"
		if len(gaps) > 0 {
			answer += "; " + list(gaps)
		}
		return answer, Caution
	case len(s.Series) == 0 && len(s.verdict.Skipped) > 0:
		return "Nothing to measure: no suite is for this change", Good
	case base.Runs == 0 && !base.Measured:
		return "No baseline yet: nothing was compared", NoBaseline
	case slices.ContainsFunc(s.Series, slowWhileDisturbed):
		return s.disturbedAnswer(judged), Caution
	case judged == 0:
		if n := s.counts[gate.New]; n > 0 {
			gaps = append(gaps, display.Number(n)+" series new")
		}
		if len(gaps) == 0 {
			return "Could not tell: nothing was judged", Caution
		}
		return "Could not tell: " + list(gaps), Caution
	case len(gaps) > 0:
		return fmt.Sprintf("No regressions in %s series, but %s", display.Number(judged), list(gaps)), Caution
	}
	return fmt.Sprintf("No regressions in %s series", display.Number(judged)), Good
}

// slowWhileDisturbed matches a slowdown that passes only because the runner was disturbed.
func slowWhileDisturbed(f *gate.Finding) bool {
	return f.Status == gate.Unstable && f.Disturbed != "" && f.Change != nil && display.Finite(f.Change.Percent) &&
		magnitude(f) >= f.Threshold && (f.Change.Percent < 0) == (f.Better == result.Higher)
}

// disturbedAnswer puts such slowdowns first, however many other series are fine: the exit code does not show them.
func (s *Summary) disturbedAnswer(judged int) string {
	count, worst := 0, 0.0
	for _, f := range s.Series {
		if slowWhileDisturbed(f) {
			count, worst = count+1, max(worst, magnitude(f))
		}
	}
	parts := []string{fmt.Sprintf("Could not tell: %s series disturbed, up to %s worse", display.Number(count), display.Percent(belowTier(worst)))}
	if gaps := s.gaps(func(f *gate.Finding) bool { return !slowWhileDisturbed(f) }); len(gaps) > 0 {
		parts = append(parts, list(gaps))
	}
	if judged > 0 {
		parts = append(parts, fmt.Sprintf("no regressions in %s series", display.Number(judged)))
	}
	return strings.Join(parts, "; ")
}

func (s *Summary) whyNotBlocking() string {
	if slices.ContainsFunc(s.Series, func(f *gate.Finding) bool {
		return Pressing(f) && (f.Blocking || f.Status != gate.Unstable) && f.Excuse != gate.Accepted
	}) {
		return "not blocking"
	}
	return "accepted"
}

// countProblems counts regressions and failures by rows, as the reader will.
func (s *Summary) countProblems() []string {
	var parts []string
	add := func(status gate.Status, one, many string) {
		rows := len(s.Rows(hasStatus(status)))
		if rows == 0 {
			return
		}
		part := display.Count(rows, one, many)
		if s.counts[status] > rows {
			part += " in " + display.Number(s.counts[status]) + " series"
		}
		parts = append(parts, part)
	}
	add(gate.Failed, "failure", "failures")
	add(gate.Regressed, "regression", "regressions")
	return parts
}

// gaps counts the matching series about which the gate has no answer.
func (s *Summary) gaps(match func(*gate.Finding) bool) []string {
	counts := map[string]int{}
	for _, f := range s.Series {
		if match(f) {
			counts[Label(f)]++
		}
	}
	var parts []string
	for _, gap := range []struct{ label, words string }{
		{"suspect", "in doubt"}, {"unstable", s.whyUnstable(match, "too noisy to judge")}, {"missing", "missing"}, {"unknown", "of unknown status"},
	} {
		if n := counts[gap.label]; n > 0 {
			parts = append(parts, display.Number(n)+" series "+gap.words)
		}
	}
	return parts
}

func (s *Summary) worst() string {
	var worst gate.Severity
	for _, f := range s.Series {
		if f.Status == gate.Regressed && severityRank(f.Severity) > severityRank(worst) {
			worst = f.Severity
		}
	}
	if worst == "" {
		return ""
	}
	return ", worst: " + string(worst)
}

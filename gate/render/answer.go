package render

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gatehouse/baselines/symptoms"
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
	case gate.Undecided:
		answer, tone = s.undecided(), Bad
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

// undecided gives the size, since no row of a regression does.
func (s *Summary) undecided() string {
	open := s.matching(func(f *gate.Finding) bool { return f.Undecided && f.Blocking })
	if len(open) == 0 {
		return "Undecided"
	}
	answer := "Undecided: " + s.subject(open)
	switch {
	case !slices.ContainsFunc(open, func(f *gate.Finding) bool { return f.Change != nil }):
		return answer + " cannot be compared"
	case len(open) > 1:
		return answer + " may be up to " + worstOf(open) + " worse"
	}
	return answer + " looks " + worstOf(open) + " worse"
}

func (s *Summary) pass() (string, Tone) {
	problems, gaps := s.countProblems(), s.gaps(Any)
	cleared := s.matching(noWorse)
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
	}
	fine := fmt.Sprintf("No regressions in %s series", display.Number(len(cleared)))
	if open := s.matching(hasStatus(gate.Unstable)); outweighs(open, cleared) {
		parts := []string{"Could not judge " + s.subject(open) + whyNotJudged(open)}
		if others := s.gaps(func(f *gate.Finding) bool { return f.Status != gate.Unstable }); len(others) > 0 {
			parts = append(parts, list(others))
		}
		if len(cleared) > 0 {
			parts = append(parts, "no regressions in "+display.Count(len(cleared), "other series", "other series"))
		}
		return strings.Join(parts, "; "), Caution
	}
	switch {
	case len(cleared) == 0:
		if n := s.counts[gate.New]; n > 0 {
			gaps = append(gaps, display.Number(n)+" series new")
		}
		if len(gaps) == 0 {
			return "Could not tell: nothing was judged", Caution
		}
		return "Could not tell: " + list(gaps), Caution
	case len(gaps) > 0:
		return fine + ", but " + list(gaps), Caution
	}
	return fine, Good
}

func (s *Summary) matching(match func(*gate.Finding) bool) []*gate.Finding {
	return slices.DeleteFunc(slices.Clone(s.Series), func(f *gate.Finding) bool { return !match(f) })
}

// outweighs reports whether what was not judged matters more than what was cleared:
// it is half of the timed series or more, or one of them was disturbed while it looked worse.
func outweighs(open, cleared []*gate.Finding) bool {
	timed := func(all []*gate.Finding) int {
		return len(slices.DeleteFunc(slices.Clone(all), func(f *gate.Finding) bool { return !symptoms.Timed(f.Unit) }))
	}
	return len(open) > 0 && (len(cleared) == 0 || timed(open) >= max(timed(cleared), 1) || slices.ContainsFunc(open, slowWhileDisturbed))
}

func slowWhileDisturbed(f *gate.Finding) bool {
	return f.Disturbed != "" && f.Change != nil && display.Finite(f.Change.Percent) &&
		magnitude(f) >= f.Threshold && (f.Change.Percent < 0) == (f.Better == result.Higher)
}

func whyNotJudged(open []*gate.Finding) string {
	why := whyUnstable(open)
	if slow := slices.DeleteFunc(slices.Clone(open), func(f *gate.Finding) bool { return !slowWhileDisturbed(f) }); len(slow) > 0 {
		why = cmp.Or(why, display.Number(len(slow))+" disturbed") + ", and up to " + worstOf(slow) + " worse"
	}
	if why == "" {
		return ""
	}
	return " (" + why + ")"
}

func worstOf(series []*gate.Finding) string {
	worst := slices.MaxFunc(series, func(a, b *gate.Finding) int { return cmp.Compare(magnitude(a), magnitude(b)) })
	return display.Percent(belowTier(magnitude(worst)))
}

// plainMetric matches the names that are harmless in any output, and so may stand in an answer.
var plainMetric = regexp.MustCompile(`^[a-z][a-z0-9_]{0,29}$`)

// subject names some series by their metric where they share one: "the step time", "the time of 3 series".
func (s *Summary) subject(series []*gate.Finding) string {
	metric, count := series[0].Metric, display.Number(len(series))+" series"
	switch {
	case !plainMetric.MatchString(metric) || display.Prose(display.Metric(metric)) != display.Metric(metric) || slices.ContainsFunc(series, func(f *gate.Finding) bool { return f.Metric != metric }):
		return count
	case len(s.matching(func(f *gate.Finding) bool { return f.Metric == metric })) == 1:
		return "the " + display.Metric(metric)
	}
	return "the " + display.Metric(metric) + " of " + count
}

// gaps counts the matching series about which the gate has no answer.
func (s *Summary) gaps(match func(*gate.Finding) bool) []string {
	byLabel := map[string][]*gate.Finding{}
	for _, f := range s.matching(match) {
		byLabel[Label(f)] = append(byLabel[Label(f)], f)
	}
	var parts []string
	for _, gap := range []struct{ label, words string }{
		{"suspect", "in doubt"}, {"undecided", undecidedWords(byLabel["undecided"])}, {"unstable", notJudged(byLabel["unstable"])}, {"missing", "missing"}, {"unknown", "of unknown status"},
	} {
		if n := len(byLabel[gap.label]); n > 0 {
			parts = append(parts, display.Number(n)+" series "+gap.words)
		}
	}
	return parts
}

func undecidedWords(findings []*gate.Finding) string {
	if slices.ContainsFunc(findings, func(f *gate.Finding) bool { return f.Excuse != gate.Accepted }) {
		return "undecided"
	}
	return "undecided (accepted)"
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

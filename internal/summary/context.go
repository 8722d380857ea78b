package summary

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"gatehouse/gate"
	"gatehouse/gate/cause"
	"gatehouse/internal/commitid"
	"gatehouse/internal/spelling"
	"gatehouse/warehouse/result"
)

// Separator stands between the facts of one line.
const Separator = " · "

// Context is what follows the answer: where it was measured, against what, and
// how often.
func (s *Summary) Context(quote Quote) []string {
	facts := []string{s.testbeds(quote), s.comparedWith(quote), s.confirmation()}
	if s.verdict.Baseline.Measured {
		facts = append(facts, "base measured on the same runner")
	}
	facts = append(facts, s.timeSpent())
	return slices.DeleteFunc(facts, func(fact string) bool { return fact == "" })
}

func (s *Summary) timeSpent() string {
	const year = 365 * 24 * 3600
	if seconds := s.verdict.Seconds; seconds > 0 && seconds < year {
		return "took " + (time.Duration(math.Ceil(seconds)) * time.Second).String()
	}
	return ""
}

func (s *Summary) testbeds(quote Quote) string {
	testbeds := s.verdict.Testbeds
	if len(testbeds) == 0 {
		testbeds = s.names.Testbeds()
	}
	if len(testbeds) > 1 {
		return Number(len(testbeds)) + " testbeds" // each row names its own
	}
	return quote(strings.Join(testbeds, ""))
}

func (s *Summary) comparedWith(quote Quote) string {
	base := s.verdict.Baseline
	if base.Runs <= 0 {
		return ""
	}
	name := quote(base.Branch)
	if name == "" {
		name = "the baseline"
	}
	if commit := Commit(base.Commit, quote); commit != "" {
		name += " at " + commit
	}
	runs := spelling.Count(base.Runs, "run", "runs")
	if base.ByTime {
		runs += ", chosen by time"
	}
	return fmt.Sprintf("against %s (%s)", name, runs)
}

// Commit shortens a hash. Anything else is users' text.
func Commit(commit string, quote Quote) string {
	if commitid.IsHash(commit) {
		return commitid.Short(commit)
	}
	return quote(commit)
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

// Counts covers the statuses that have no rows on the first screen:
// "412 unchanged", "3 improved", "5 too noisy to see 5%".
func (s *Summary) Counts() []string {
	var counts []string
	add := func(n int, words string) {
		if n > 0 {
			counts = append(counts, Number(n)+" "+words)
		}
	}
	add(s.counts[gate.Unchanged], "unchanged")
	add(s.counts[gate.Improved], "improved")
	add(s.counts[gate.Unstable], s.tooNoisy())
	add(s.counts[gate.New], "new")
	add(s.counts[gate.Missing], "missing")
	unknown := len(s.Series)
	for _, status := range Statuses() {
		unknown -= s.counts[status]
	}
	add(unknown, "of unknown status")
	return counts
}

func (s *Summary) tooNoisy() string {
	var thresholds []float64
	for _, f := range s.Series {
		if f.Status == gate.Unstable {
			thresholds = append(thresholds, f.Threshold)
		}
	}
	if thresholds = slices.Compact(thresholds); len(thresholds) == 1 && thresholds[0] > 0 && Finite(thresholds[0]) {
		return s.whyUnstable(fmt.Sprintf("too noisy to see %.3g%%", thresholds[0]))
	}
	return s.whyUnstable("too noisy to judge")
}

// whyUnstable blames noise only if no unstable series failed, was disturbed, or
// changed by more than its noise and was excused.
func (s *Summary) whyUnstable(noisy string) string {
	if !slices.ContainsFunc(s.Series, func(f *gate.Finding) bool { return f.Status == gate.Unstable && f.Disturbed == "" }) {
		return "disturbed"
	}
	if slices.ContainsFunc(s.Series, func(f *gate.Finding) bool {
		return f.Status == gate.Unstable && (f.Value == nil || f.Disturbed != "" || f.Change != nil && f.Change.Low*f.Change.High > 0 && math.Abs(f.Change.Percent) >= f.Threshold)
	}) {
		return "undecided"
	}
	return noisy
}

// Remark is a cause or a note, under a title that is not users' text.
type Remark struct {
	Title, Text string
}

// Causes gives each cause once, likeliest first. Where they are of several
// benchmarks, each has a likeliest one, which names it.
func (s *Summary) Causes(quote Quote) (remarks []Remark) {
	causes := s.verdict.Causes
	several := slices.ContainsFunc(causes, func(c cause.Cause) bool { return c.Series.Key() != causes[0].Series.Key() })
	seen, subject := map[string]bool{"": true}, ""
	for _, c := range causes {
		title, summary := "Also possible", c.Summary
		if c.Series.Key() != subject {
			if title = "Likely cause"; several && c.Series.Benchmark != "" {
				summary = "for " + c.Series.Benchmark + ", " + summary
			}
		}
		if text := quote(spelling.Sentence(summary) + " " + spelling.Sentence(c.Evidence) + " " + spelling.Sentence(c.Next)); !seen[text] {
			seen[text], subject, remarks = true, c.Series.Key(), append(remarks, Remark{title, text})
		}
	}
	return remarks
}

// Notes gives each note once, then the suites that were not chosen.
func (s *Summary) Notes(quote Quote) []Remark {
	var texts []string
	for _, note := range s.verdict.Notes {
		texts = append(texts, note.Text)
	}
	var skipped []string
	for _, suite := range s.verdict.Skipped {
		skipped = append(skipped, suite.Suite+" ("+suite.Reason+")")
	}
	return append(distinct("Note", texts, quote), distinct("Not measured", []string{spelling.Sentence(strings.Join(skipped, ", "))}, quote)...)
}

func distinct(title string, texts []string, quote Quote) []Remark {
	var remarks []Remark
	seen := map[string]bool{"": true}
	for _, text := range texts {
		if text = quote(text); !seen[text] {
			seen[text] = true
			remarks = append(remarks, Remark{title, text})
		}
	}
	return remarks
}

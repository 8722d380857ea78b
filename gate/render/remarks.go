package render

import (
	"slices"
	"strings"

	"gatehouse/gate"
	"gatehouse/gate/cause"
	"gatehouse/internal/display"
	"gatehouse/warehouse/result"
)

// Remark is a cause or a note, under a title that is not users' text.
type Remark struct {
	Title, Text string
}

// Causes gives each cause once, likeliest first. Where they are of several
// benchmarks, each has a likeliest one, which names it.
func (s *Summary) Causes(quote display.Quote) (remarks []Remark) {
	causes := s.verdict.Causes
	several := slices.ContainsFunc(causes, func(c cause.Cause) bool { return c.Series.Key() != causes[0].Series.Key() })
	seen, subject := map[string]bool{"": true}, ""
	for _, c := range causes {
		title, summary := "Also possible", c.Summary
		if c.Series.Key() != subject {
			if title = "Likely cause"; s.cleared(c.Series) {
				title += " of a slowdown that was cleared"
			}
			if several && c.Series.Benchmark != "" {
				summary = "for " + c.Series.Benchmark + ", " + summary
			}
		}
		if text := quote(display.Sentence(summary) + " " + display.Sentence(c.Evidence) + " " + display.Sentence(c.Next)); !seen[text] {
			seen[text], subject = true, c.Series.Key()
			remarks = append(remarks, Remark{title, text})
		}
	}
	return remarks
}

// cleared reports whether a series proved no worse, on every testbed that has it.
func (s *Summary) cleared(series result.Series) bool {
	same := s.matching(func(f *gate.Finding) bool { return f.Benchmark == series.Benchmark && f.Key() == series.Key() })
	return len(same) > 0 && !slices.ContainsFunc(same, func(f *gate.Finding) bool { return !noWorse(f) })
}

// Notes gives each note once, then the suites that were not chosen.
func (s *Summary) Notes(quote display.Quote) []Remark {
	var texts []string
	for _, note := range s.verdict.Notes {
		texts = append(texts, note.Text)
	}
	var skipped []string
	for _, suite := range s.verdict.Skipped {
		skipped = append(skipped, suite.Suite+" ("+suite.Reason+")")
	}
	return append(distinct("Note", texts, quote), distinct("Not measured", []string{display.Sentence(strings.Join(skipped, ", "))}, quote)...)
}

func distinct(title string, texts []string, quote display.Quote) []Remark {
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

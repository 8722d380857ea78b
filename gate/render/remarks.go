package render

import (
	"slices"
	"strings"

	"gatehouse/gate/cause"
	"gatehouse/internal/display"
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
			title = "Likely cause"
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

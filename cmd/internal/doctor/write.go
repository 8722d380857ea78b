package doctor

import (
	"fmt"
	"io"
	"strings"

	"gatehouse/internal/display"
)

// Write prints a report by topic, with each fix under its problem.
func Write(w io.Writer, report Examination) error {
	var width int
	for _, finding := range report.Findings {
		width = max(width, len(finding.Subject))
	}
	var text strings.Builder
	line := func(state, subject, detail string) {
		fmt.Fprintf(&text, "  %-7s  %-*s  %s\n", state, width, display.Clean(subject), display.Clean(detail))
	}
	for _, topic := range topics {
		fmt.Fprintln(&text, topic)
		heading := text.Len()
		for _, finding := range report.Findings {
			if finding.Topic != topic {
				continue
			}
			line(finding.State, finding.Subject, finding.Detail)
			if finding.Fix != "" {
				line("", "", "fix: "+finding.Fix)
			}
		}
		if text.Len() == heading {
			fmt.Fprintln(&text, "  none found")
		}
	}
	_, err := io.WriteString(w, text.String())
	return err
}

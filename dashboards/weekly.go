package dashboards

import (
	"io"

	"gatehouse/dashboards/internal/page"
	"gatehouse/dashboards/internal/trends"
	"gatehouse/dashboards/internal/weekly"
)

// Week is a report on seven days.
type Week struct{ figures *trends.Week }

// NewWeek works out the seven days before m.Now.
func NewWeek(m Mainline) Week { return Week{trends.Of(m.internal())} }

// WriteHTML writes the week as a self-contained page.
func (week Week) WriteHTML(w io.Writer) error {
	return page.WriteWeekly(w, week.figures, page.EmbeddedBundle("weekly"))
}

// Markdown returns the week within a limit in bytes, of 10,000 at least.
func (week Week) Markdown(limit int) string { return weekly.Of(week.figures).Markdown(limit) }

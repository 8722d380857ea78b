package dashboards

import (
	"context"
	"io"
	"net/http"

	"gatehouse/dashboards/internal/exporter"
	"gatehouse/dashboards/internal/page"
	"gatehouse/dashboards/internal/trends"
	"gatehouse/dashboards/internal/weekly"
)

// Mainline is main's history up to a moment, from which the weekly report and the metrics are drawn.
type Mainline = trends.Mainline

// Job is one stored verdict, as far as a Mainline needs it.
type Job = trends.Job

// Week is a report on seven days.
type Week struct{ figures *trends.Week }

// NewWeek works out the seven days before m.Now.
func NewWeek(m Mainline) Week { return Week{trends.Of(m)} }

// WriteHTML writes the week as a self-contained page.
func (week Week) WriteHTML(w io.Writer) error {
	return page.WriteWeekly(w, week.figures, page.EmbeddedBundle("weekly"))
}

// Markdown returns the week within a limit in bytes, of 10,000 at least.
func (week Week) Markdown(limit int) string { return weekly.Of(week.figures).Markdown(limit) }

// Metrics serves the latest results, the open regressions and each testbed's last
// run to Prometheus. It answers from memory, and calls load again once the
// warehouse file at path has changed.
func Metrics(path string, load func(context.Context) (Mainline, error)) http.Handler {
	return exporter.New(path, load)
}

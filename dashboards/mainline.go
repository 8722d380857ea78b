package dashboards

import (
	"context"
	"io"
	"net/http"
	"time"

	"gatehouse/baselines"
	"gatehouse/baselines/trends"
	"gatehouse/dashboards/internal/exporter"
	"gatehouse/dashboards/internal/page"
	"gatehouse/dashboards/internal/weekly"
	"gatehouse/gate"
	"gatehouse/warehouse/result"
)

// Mainline is main's history up to a moment, from which the weekly report and the metrics are drawn.
type Mainline struct {
	Now        time.Time
	Repository string                // a web address, for links to commits; may be empty
	Baselines  []*baselines.Baseline // one for each testbed, with its whole history
	Runs       []result.Run          // of every role, oldest first, as a warehouse's Catalog has them
	Jobs       []gate.Job            // of the last two weeks
	Policy     gate.Policy
}

func (m Mainline) week() *gate.Week {
	return gate.WeekOf(trends.Mainline{Now: m.Now, Repository: m.Repository, Baselines: m.Baselines, Runs: m.Runs}, m.Policy, m.Jobs)
}

// Week is a report on seven days.
type Week struct{ figures *gate.Week }

// NewWeek works out the seven days before m.Now.
func NewWeek(m Mainline) Week { return Week{m.week()} }

// WriteHTML writes the week as a self-contained page.
func (week Week) WriteHTML(w io.Writer) error {
	return page.WriteWeekly(w, week.figures, page.EmbeddedBundle("weekly"))
}

// Markdown returns the week within a limit in bytes, of 10,000 at least.
func (week Week) Markdown(limit int) string { return weekly.Of(week.figures).Markdown(limit) }

// Metrics serves the latest results, the open regressions and each testbed's last
// run to Prometheus. It answers from memory, and calls load again once the
// warehouse file at path has changed. An error that wraps fs.ErrNotExist stands
// for an empty warehouse; after any other, the figures from before it stay.
func Metrics(path string, load func(context.Context) (Mainline, error)) http.Handler {
	return exporter.New(path, func(ctx context.Context) (*gate.Week, error) {
		m, err := load(ctx)
		if err != nil {
			return nil, err
		}
		return m.week(), nil
	})
}

package page

import (
	"strconv"
	"strings"

	"gatehouse/gate"
	"gatehouse/gate/render"
	"gatehouse/internal/display"
	"gatehouse/warehouse/result"
)

// series is one row of the table.
type series struct {
	Status   gate.Status
	Label    string
	Blocking bool

	Name, Remarks     string
	Metrics           []metric // the judged one first
	Percent, Interval string
	Trend             string // the points of a polyline

	Key   string // the full name, with sizes in bytes so that they sort
	Worse string // the change in percent, positive for the worse

	Interactive bool
	Open        bool // at first
}

type metric struct{ Name, Figures string }

func newSeries(s *render.Summary, row render.Row) series {
	f := row.Lead()
	entry := series{
		Status: f.Status, Label: render.Label(f), Blocking: f.Blocking,
		Name:    display.Clean(row.Name),
		Remarks: strings.Join(s.Remarks(row, display.Clean), " "),
		Metrics: []metric{newMetric(f.Metric, f.Baseline, f.Value, f.Unit)},
		Trend:   polyline(render.Trend(f, 14)),
		Key:     display.Clean(f.String()),
	}
	for _, r := range f.Related {
		if display.Known(r.Value) {
			entry.Metrics = append(entry.Metrics, newMetric(r.Metric, r.Baseline, r.Value, r.Unit))
		}
	}
	if entry.Percent, entry.Interval = render.Change(f.Change); entry.Percent != "" {
		worse := f.Change.Percent
		if f.Better == result.Higher {
			worse = -worse
		}
		entry.Worse = strconv.FormatFloat(worse, 'f', 2, 64)
	}
	return entry
}

func newMetric(name string, baseline, value *float64, unit string) metric {
	return metric{display.Clean(display.Metric(name)), display.Figures(baseline, value, unit, display.Clean)}
}

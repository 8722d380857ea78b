package page

import (
	"fmt"
	"strconv"
	"strings"

	"gatehouse/gate"
	"gatehouse/internal/summary"
	"gatehouse/warehouse/result"
)

// series is one row of the table, with the details that it opens to.
type series struct {
	Status   gate.Status
	Label    string
	Blocking bool

	Name, Remarks     string
	Metrics           []metric // the judged one first
	Percent, Interval string
	Trend             string // the points of a polyline
	Facts             []fact

	Key   string // the full name, with sizes in bytes so that they sort
	Worse string // the change in percent, positive for the worse

	Interactive bool
	Charted     bool
	History     int // an index into charts.Histories
}

type metric struct{ Name, Figures string }

type fact struct{ Name, Value string }

func newSeries(s *summary.Summary, row summary.Row) series {
	f := row.Lead()
	entry := series{
		Status: f.Status, Label: summary.Label(f), Blocking: f.Blocking,
		Name:    summary.Clean(row.Name),
		Remarks: strings.Join(s.Remarks(row, summary.Clean), " "),
		Metrics: []metric{newMetric(f.Metric, f.Baseline, f.Value, f.Unit)},
		Trend:   trend(f),
		Facts:   facts(f),
		Key:     summary.Clean(f.String()),
	}
	for _, r := range f.Related {
		if summary.Known(r.Value) {
			entry.Metrics = append(entry.Metrics, newMetric(r.Metric, r.Baseline, r.Value, r.Unit))
		}
	}
	if entry.Percent, entry.Interval = summary.Change(f.Change); entry.Percent != "" {
		worse := f.Change.Percent
		if f.Better == result.Higher {
			worse = -worse
		}
		entry.Worse = strconv.FormatFloat(worse, 'f', 2, 64)
	}
	return entry
}

func newMetric(name string, baseline, value *float64, unit string) metric {
	return metric{summary.Clean(summary.Metric(name)), summary.Figures(baseline, value, unit, summary.Clean)}
}

// trend fits the last runs into the 100 by 20 box of the row's sparkline.
func trend(f *gate.Finding) string {
	heights := summary.Trend(f, 14)
	points := make([]string, len(heights))
	for i, height := range heights {
		points[i] = fmt.Sprintf("%d,%.0f", 100*i/(len(heights)-1), 20*(1-height))
	}
	return strings.Join(points, " ")
}

func facts(f *gate.Finding) []fact {
	var all []fact
	add := func(known bool, name, value string) {
		if value = summary.Clean(value); known && value != "" {
			all = append(all, fact{name, value})
		}
	}
	if band := f.Band; band != nil && summary.Finite(band.Low, band.High) {
		display := result.DisplayFor(f.Unit, band.High)
		add(true, "Expected", display.Number(band.Low)+" to "+display.Number(band.High)+" "+display.Label)
	}
	add(f.BaselineRuns > 0, "Baseline", summary.Count(f.BaselineRuns, "run", "runs"))
	add(true, "Better", string(f.Better))
	add(f.Threshold > 0, "Threshold", summary.Percent(f.Threshold))
	add(f.Detectable > 0, "Can detect", summary.Percent(f.Detectable))
	add(f.Spread.Samples > 1, "Samples", summary.Number(f.Spread.Samples)+", varying by "+summary.Percent(100*f.Spread.CV))
	add(true, "Suite", f.Suite)
	add(true, "Parameters", f.Params.String())
	return all
}

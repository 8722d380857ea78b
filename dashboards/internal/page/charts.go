package page

import (
	"math"
	"slices"
	"strconv"

	"gatehouse/gate"
	"gatehouse/internal/summary"
	"gatehouse/warehouse/result"
)

// charts is embedded as JSON; web/src/data.ts reads it.
type charts struct {
	Commit    string    `json:"commit"`
	Timeline  []run     `json:"timeline"`
	Histories []history `json:"histories"`
}

type run struct {
	Commit string `json:"commit"`
	Time   string `json:"time"`
}

type history struct {
	Metric   string   `json:"metric"`
	Unit     string   `json:"unit"`
	Runs     []int    `json:"runs"`
	Past     []figure `json:"past"`
	Attempts []figure `json:"attempts"`
	Baseline *figure  `json:"baseline,omitempty"`
	Band     []figure `json:"band,omitempty"`
	Span     figure   `json:"span"`
	Blocking bool     `json:"blocking"`
}

// figure is written with the digits that a chart can show, which halves the page.
type figure float64

func (f figure) MarshalJSON() ([]byte, error) {
	return strconv.AppendFloat(nil, float64(f), 'g', 6, 64), nil
}

func newCharts(v *gate.Verdict) charts {
	c := charts{Commit: summary.Commit(v.Commit, summary.Clean), Timeline: make([]run, len(v.Timeline)), Histories: []history{}}
	for i, past := range v.Timeline {
		c.Timeline[i].Commit = summary.Commit(past.Commit, summary.Clean)
		if !past.Time.IsZero() {
			c.Timeline[i].Time = past.Time.UTC().Format("2006-01-02 15:04 UTC")
		}
	}
	return c
}

// maxFigure keeps out NaN, and values whose range would overflow an axis.
const maxFigure = 1e100

// add returns the index of f's history, or false if there is nothing to draw.
func (c *charts) add(f *gate.Finding) (index int, ok bool) {
	attempts := f.Values
	if len(attempts) == 0 && f.Value != nil {
		attempts = []float64{*f.Value}
	}
	drawable := func(value float64) bool { return math.Abs(value) < maxFigure }
	all := slices.Concat(f.History.Values, attempts)
	first := slices.IndexFunc(all, drawable)
	if first < 0 {
		return 0, false
	}
	display := result.DisplayFor(f.Unit, all[first])
	scaled := func(values ...float64) []figure {
		figures := []figure{}
		for _, value := range values {
			if drawable(value) {
				figures = append(figures, figure(value/display.Divisor))
			}
		}
		return figures
	}

	h := history{
		Metric: summary.Clean(summary.Metric(f.Metric)), Unit: summary.Clean(display.Label),
		Runs: []int{}, Past: scaled(f.History.Values...), Attempts: scaled(attempts...), Blocking: f.Blocking,
	}
	for i, value := range f.History.Values {
		run := -1
		if i < len(f.History.Runs) {
			run = f.History.Runs[i]
		}
		if drawable(value) {
			h.Runs = append(h.Runs, run)
		}
	}
	if f.Baseline != nil && drawable(*f.Baseline) {
		h.Baseline = &scaled(*f.Baseline)[0]
	}
	if f.Band != nil && drawable(f.Band.Low) && drawable(f.Band.High) {
		h.Band = scaled(f.Band.Low, f.Band.High)
	}
	if span := summary.LeastSpan(f, all[first]); drawable(span) {
		h.Span = scaled(span)[0]
	}
	c.Histories = append(c.Histories, h)
	return len(c.Histories) - 1, true
}

package page

import (
	"slices"
	"time"

	"gatehouse/baselines/trends"
	"gatehouse/dashboards/internal/weekly"
	"gatehouse/gate"
	"gatehouse/gate/render"
	"gatehouse/internal/display"
)

// lineChart is a Chart of web/src/kit/figure.ts.
type lineChart struct {
	Title string      `json:"title"`
	Note  string      `json:"note"`
	X     chartAxis   `json:"x"`
	Y     chartAxis   `json:"y"`
	Lines []chartLine `json:"lines"`
	Rules []chartRule `json:"rules,omitempty"`
}

type chartAxis struct {
	Label     string `json:"label"`
	Unit      string `json:"unit,omitempty"`
	Scale     string `json:"scale,omitempty"`
	LeastSpan figure `json:"leastSpan,omitempty"`
}

type chartLine struct {
	Name   string       `json:"name"`
	Points []chartPoint `json:"points"`
}

type chartPoint struct {
	X    int64  `json:"x"`
	Y    figure `json:"y"`
	Note string `json:"note,omitempty"`
	Href string `json:"href,omitempty"`
}

type chartRule struct {
	Name string `json:"name"`
	X    int64  `json:"x"`
}

var dateAxis = chartAxis{Label: "date", Scale: "time"}

// A section's worst rows get a chart.
const mostCharts, mostLines, mostPoints = 4, 8, 400

func weeklyCharts(week *gate.Week) map[string][]lineChart {
	charts := map[string][]lineChart{"suites": suiteCharts(week)}
	for section, changes := range map[string][]trends.Change{"regressions": week.Regressions, "improvements": week.Improvements} {
		for _, change := range changes[:min(len(changes), mostCharts)] {
			chart := historyChart(week, change.History, change.Time.AddDate(0, 0, -21))
			chart.Rules = []chartRule{{"landed", change.Time.Unix()}}
			charts[section] = append(charts[section], chart)
		}
	}
	for _, drift := range week.Drifts[:min(len(week.Drifts), mostCharts)] {
		charts["drift"] = append(charts["drift"], historyChart(week, drift.History, week.End.AddDate(0, 0, -90)))
	}
	return charts
}

func suiteCharts(week *gate.Week) (charts []lineChart) {
	var testbeds []string
	for _, suite := range week.Suites {
		if len(suite.Gains) < 2 {
			continue
		}
		if !slices.Contains(testbeds, suite.Testbed) {
			testbeds = append(testbeds, suite.Testbed)
			charts = append(charts, lineChart{Title: display.Clean(suite.Testbed), Note: "up is better", X: dateAxis,
				Y: chartAxis{Label: "gain since the start", Unit: "%", LeastSpan: 10}, Rules: []chartRule{{"start of this week", week.Start.Unix()}}})
		}
		line := chartLine{Name: weekly.SuiteName(suite.Name)}
		for i, gain := range suite.Gains {
			// A suite that went silent is not known to have kept its level.
			if date := week.End.AddDate(0, 0, i+1-len(suite.Gains)); i == 0 || date.AddDate(0, 0, -1).Before(suite.Last) {
				line.Points = append(line.Points, chartPoint{X: date.Unix(), Y: figure(gain)})
			}
		}
		if chart := &charts[slices.Index(testbeds, suite.Testbed)]; len(chart.Lines) < mostLines {
			chart.Lines = append(chart.Lines, line)
		}
	}
	return charts
}

func historyChart(week *gate.Week, c *trends.History, since time.Time) lineChart {
	const fewestPoints = 12
	first := max(min(slices.IndexFunc(c.Times, since.Before), len(c.Times)-fewestPoints), 0)
	line := chartLine{Name: "runs on main", Points: []chartPoint{}}
	for i := len(c.Values) - 1; i >= first; i -= 1 + (len(c.Values)-first)/mostPoints {
		if drawable(c.Values[i]) {
			line.Points = append(line.Points, chartPoint{c.Times[i].Unix(), figure(c.Values[i]),
				display.Commit(c.Commit(i), display.Clean), display.CommitAddress(week.Repository, c.Commit(i))})
		}
	}
	slices.Reverse(line.Points)
	return lineChart{Title: weekly.SeriesName(c), Note: display.Clean(c.Testbed) + render.Separator + string(c.Direction) + " is better", X: dateAxis,
		Y: chartAxis{Label: display.Clean(display.Metric(c.Metric)), Unit: display.Clean(c.Unit)}, Lines: []chartLine{line}}
}

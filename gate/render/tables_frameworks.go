package render

import (
	"gatehouse/warehouse/result"
)

// headlines are MLPerf's own figure for each scenario.
var headlines = map[string]struct{ metric, label string }{
	"single-stream": {"latency_p90", "p90 latency"},
	"offline":       {"throughput", "throughput"},
	"server":        {"rate", "rate"},
}

func frameworkTables(cases []result.Case) (tables []Table) {
	for _, g := range result.GroupsOf(cases, "framework", "scenario", "batch", "latency_bound") {
		t := Table{Title: "Head to head", Subject: subjectOf(g), Columns: []string{"scenario", "framework", "result", "speed", "MLPerf's duration and count"}}
		for _, c := range g.Cases {
			scenario, framework := c.Params["scenario"], c.Params["framework"]
			headline, known := headlines[scenario]
			r, measured := c.Metrics[headline.metric]
			if !known || !measured {
				continue
			}
			scenario += ": " + headline.label
			if c.Params["latency_bound"] != "" {
				scenario += " at p99 ≤ " + c.Params["latency_bound"]
			} else if c.Params["batch"] != "1" {
				scenario += " at batch " + c.Params["batch"]
			}
			if r.Outcome != result.OK {
				t.addFailure(framework, r, scenario, framework)
				continue
			}
			rules := "not met: " + c.Metrics["valid"].Message
			if c.Value("valid") == 1 {
				rules = "met: " + shownMetric(c, "duration") + ", " + shownMetric(c, "queries")
			}
			t.Rows = append(t.Rows, []string{scenario, framework, withInterval(r), speedup(c.Metrics["speedup"]), rules})
			if r.Message != "" {
				t.note(framework + ", " + c.Params["scenario"] + ": " + r.Message)
			}
		}
		t.note("Medians over rounds taken in turn, with 95% intervals. These are not official MLPerf results.")
		tables = append(tables, t)
	}
	return tables
}

package digest

import (
	"gatehouse/warehouse/result"
)

// headlines are MLPerf's own figure for each scenario.
var headlines = map[string]struct{ metric, label string }{
	"single-stream": {"latency_p90", "p90 latency"},
	"offline":       {"throughput", "throughput"},
	"server":        {"rate", "rate"},
}

func contestTables(cases []figures) (tables []Table) {
	for _, g := range groupsOf(cases, "framework", "scenario", "batch", "latency_bound") {
		t := Table{Title: "Head to head", Subject: g.subject(), Columns: []string{"scenario", "framework", "result", "speed", "MLPerf's duration and count"}}
		for _, c := range g.cases {
			scenario, framework := c.params["scenario"], c.params["framework"]
			headline, known := headlines[scenario]
			r, measured := c.metrics[headline.metric]
			if !known || !measured {
				continue
			}
			scenario += ": " + headline.label
			if c.params["latency_bound"] != "" {
				scenario += " at p99 ≤ " + c.params["latency_bound"]
			} else if c.params["batch"] != "1" {
				scenario += " at batch " + c.params["batch"]
			}
			if r.Outcome != result.OK {
				t.addFailure(framework, r, scenario, framework)
				continue
			}
			rules := "not met: " + c.metrics["valid"].Message
			if c.value("valid") == 1 {
				rules = "met: " + c.shown("duration") + ", " + c.shown("queries")
			}
			t.Rows = append(t.Rows, []string{scenario, framework, withInterval(r), speedup(c.metrics["speedup"]), rules})
			if r.Message != "" {
				t.note(framework + ", " + c.params["scenario"] + ": " + r.Message)
			}
		}
		t.note("Medians over rounds taken in turn, with 95% intervals. These are not official MLPerf results.")
		tables = append(tables, t)
	}
	return tables
}

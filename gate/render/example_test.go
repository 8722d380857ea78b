package render_test

import (
	"log"
	"os"

	"gatehouse/gate"
	"gatehouse/gate/render"
	"gatehouse/warehouse/result"
)

func Example() {
	verdict := &gate.Verdict{
		Outcome:  gate.Fail,
		Testbeds: []string{"8x H100"},
		Baseline: gate.Baseline{Branch: "main", Commit: "3f2a1c9", Runs: 20},
		Series: []gate.Finding{{
			Series: result.Series{Benchmark: "train/gpt-mini", Metric: "step_time"},
			Status: gate.Regressed, Severity: gate.Medium, Blocking: true,
			Unit: "s", Baseline: new(0.412), Value: new(0.468),
			Change:  &gate.Change{Percent: 13.6, Low: 11, High: 16},
			History: gate.History{Values: []float64{0.410, 0.417, 0.409, 0.412}},
		}},
	}
	if err := render.Text(os.Stdout, verdict, render.TextOptions{}); err != nil {
		log.Fatal(err)
	}
	// Output:
	// 1 regression, worst: medium
	// 8x H100 · against main at 3f2a1c9 (20 runs)
	//
	// medium  train/gpt-mini  step time  412 → 468 ms  +14% (+11 to +16)  ▁▂▁▁█
}

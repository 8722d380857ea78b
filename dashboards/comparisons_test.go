package dashboards_test

import (
	"testing"

	"gatehouse/dashboards/internal/browsertest"
	"gatehouse/gate"
	"gatehouse/gate/gatetest"
	"gatehouse/warehouse/result"
)

func TestReportPlotsQualityAgainstCost(t *testing.T) {
	run := result.Run{Suite: "compression", Testbed: "cpu"}
	for i, method := range []string{"original", "distillation", gatetest.Hostile} {
		for metric, unit := range map[string]string{"accuracy": "%", "forward_latency": "s", "model_size": "B", "peak_memory": "B"} {
			run.Results = append(run.Results, result.Result{
				Series: result.Series{Benchmark: "compression/llama", Params: result.Params{"method": method}, Metric: metric},
				Unit:   unit, Better: result.Higher, Outcome: result.OK, Value: new(90 - 10*float64(i)),
				Curve: result.Curve{Axis: "step", X: []float64{25, 50}, Y: []float64{40, 70}},
			})
		}
	}
	v, err := gate.Judge(gate.Input{Runs: []result.Run{run}})
	if err != nil {
		t.Fatal(err)
	}
	p := openReport(browsertest.Start(t), t, v)
	p.Expect(`all(".comparison figcaption b").map(b => b.textContent).join() ===
		"Accuracy against model size,Accuracy against forward latency,Accuracy against peak memory,Convergence"`)
	p.Expect(`all(".comparison tbody tr").length === 3 && text(".comparison tbody").includes("distilled student80.0%") && !all(".comparison td *").length`)
}

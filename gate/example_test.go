package gate_test

import (
	"fmt"

	"gatehouse/baselines"
	"gatehouse/gate"
	"gatehouse/warehouse/result"
)

func ExampleJudge() {
	run := func(milliseconds float64) result.Run {
		step := result.Result{Series: result.Series{Benchmark: "train/step"}, Unit: "ms", Value: &milliseconds}
		step.Normalize()
		return result.Run{Testbed: "rig", Results: []result.Result{step}}
	}
	main := result.HistoryOf([]result.Run{run(400), run(404), run(398), run(401), run(397), run(400)})

	verdict, err := gate.Judge(gate.Input{Runs: []result.Run{run(456)}, Baselines: []*baselines.Baseline{baselines.New("rig", main, nil)}})
	if err != nil {
		panic(err)
	}
	f := verdict.Series[0]
	fmt.Printf("%s: %s is %s, %+.0f%%\n", verdict.Outcome, f.Benchmark, f.Severity, f.Change.Percent)
	// Output: fail: train/step is medium, +14%
}

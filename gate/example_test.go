package gate_test

import (
	"fmt"

	"gatehouse/baselines"
	"gatehouse/gate"
	"gatehouse/warehouse/result"
)

// run has one result, as an importer or a runner would give it.
func run(milliseconds float64) result.Run {
	step := result.Result{Series: result.Series{Benchmark: "train/step"}, Unit: "ms", Value: &milliseconds}
	step.Normalize()
	return result.Run{Testbed: "rig", Results: []result.Result{step}}
}

func ExampleJudge() {
	main := result.HistoryOf([]result.Run{run(400), run(404), run(398), run(401), run(397), run(400)})

	verdict, err := gate.Judge(gate.Input{Runs: []result.Run{run(456)}, Baselines: []*baselines.Baseline{baselines.New("rig", main, nil)}})
	if err != nil {
		panic(err)
	}
	f := verdict.Series[0]
	fmt.Printf("%s: %s is %s, %+.0f%%\n", verdict.Outcome, f.Benchmark, f.Severity, f.Change.Percent)
	// Output: fail: train/step is medium, +14%
}

func ExampleCompare() {
	verdict, err := gate.Compare([]result.Run{run(400), run(404), run(398)}, []result.Run{run(360), run(357), run(362)}, gate.Policy{})
	if err != nil {
		panic(err)
	}
	f := verdict.Series[0]
	fmt.Printf("%s: %+.0f%% (%+.0f to %+.0f)\n", f.Status, f.Change.Percent, f.Change.Low, f.Change.High)
	// Output: improved: -10% (-12 to -9)
}

func ExampleBacktest() {
	var main []result.Run
	for i := range 30 {
		main = append(main, run(400+float64(i%4)))
	}
	report, err := gate.Backtest(baselines.New("rig", result.HistoryOf(main), nil), gate.Policy{MaxAttempts: 3}, 200)
	if err != nil {
		panic(err)
	}
	fmt.Printf("%d of %d red for nothing; %+v\n", report.FalseReds, report.Changes, report.Caught[0])
	// Output: 0 of 13 red for nothing; {Slowdown:10 Share:1}
}

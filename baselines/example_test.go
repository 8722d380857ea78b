package baselines_test

import (
	"fmt"

	"gatehouse/baselines"
	"gatehouse/warehouse/result"
)

func ExampleBaseline_Steps() {
	var runs []result.Run
	for i, seconds := range []float64{10, 10.1, 9.9, 10, 10, 12, 12.1, 11.9, 12, 12} {
		step := result.Result{Series: result.Series{Benchmark: "train/step"}, Unit: "s", Value: &seconds}
		step.Normalize()
		runs = append(runs, result.Run{Commit: fmt.Sprint("commit", i), Results: []result.Result{step}})
	}
	baseline := baselines.New("rig", result.HistoryOf(runs), nil)
	for _, step := range baseline.Steps(baseline.Series[0], result.Lower, 5) {
		fmt.Printf("%s: %+.0f%% at %s\n", step.State, *step.Percent, step.FirstAfter)
	}
	// Output: open: +20% at commit5
}

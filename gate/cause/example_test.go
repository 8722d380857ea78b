package cause_test

import (
	"fmt"

	"gatehouse/gate/cause"
	"gatehouse/warehouse/result"
)

func ExampleMark() {
	step := func(name string, from, to float64) result.Result {
		return result.Result{Series: result.Series{Benchmark: name}, Unit: "s", Value: new(0.1), Span: result.Span{From: from, To: to}}
	}
	run := result.Run{
		Results: []result.Result{step("early", 0, 5), step("late", 5, 10)},
		Telemetry: []result.Reading{
			{Seconds: 5, Source: "host", Signal: "cpu_steal_ratio", Value: 0},
			{Seconds: 10, Source: "host", Signal: "cpu_steal_ratio", Value: 0.3},
		},
	}
	cause.Mark(&run)
	fmt.Printf("%q\n%q\n", run.Results[0].Disturbed, run.Results[1].Disturbed)
	// Output:
	// ""
	// "CPU steal was 30%."
}

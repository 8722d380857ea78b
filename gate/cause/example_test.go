package cause_test

import (
	"fmt"

	"gatehouse/gate/cause"
	"gatehouse/warehouse/result"
)

func ExampleFind() {
	run := func(nccl string, throttled float64) []result.Run {
		return []result.Run{{
			Environment: map[string]string{"driver": "570.86", "nccl": nccl},
			Telemetry:   []result.Reading{{Seconds: 1, Source: "gpu3", Signal: "throttle_thermal_ratio", Value: throttled}},
		}}
	}
	for _, c := range cause.Find(cause.Evidence{Before: run("2.27.5", 0), After: run("2.28.3", 0.6)}) {
		fmt.Printf("%s: %s\n", c.Summary, c.Evidence)
	}
	// Output:
	// throttling on gpu3: Thermal throttling on gpu3 was 60%, against 0% in the baseline.
	// the software beneath: nccl went from 2.27.5 to 2.28.3.
}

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

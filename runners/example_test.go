package runners_test

import (
	"context"
	"fmt"
	"log"

	"gatehouse/runners"
)

func ExampleMeasure() {
	run, err := runners.Measure(context.Background(), runners.Suite{Builtin: "operators", Quick: true}, runners.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, r := range run.Results[:6] { // PyTorch's follow, where it is installed
		fmt.Println(r.Benchmark, r.Metric, r.Unit, r.Outcome)
	}
	// Output:
	// operators/memory time s ok
	// operators/memory bandwidth B/s ok
	// operators/compute time s ok
	// operators/compute throughput FLOP/s ok
	// operators/matmul time s ok
	// operators/matmul throughput FLOP/s ok
}

func ExampleMeasure_command() {
	suite := runners.Suite{
		Name:    "loader",
		Command: `printf 'benchmark,unit,value\nload,ms,12\nload,ms,14\nload,ms,13\n'`,
	}
	run, err := runners.Measure(context.Background(), suite, runners.Options{})
	if err != nil {
		log.Fatal(err)
	}
	load := run.Results[0]
	fmt.Println(load.Series, *load.Value, load.Unit, "from", len(load.Samples), "samples")
	// Output: load time 0.013 s from 3 samples
}

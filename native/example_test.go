package native_test

import (
	"context"
	"fmt"
	"log"

	"gatehouse/native"
	"gatehouse/native/bench"
)

// printer is a Recorder that wants one benchmark.
type printer struct{ wanted string }

func (p printer) Expect(c bench.Case) bool     { return c.Benchmark == p.wanted }
func (printer) Fail(c bench.Case, cause error) { fmt.Println(c.Benchmark, cause) }
func (printer) Found(_, _ string)              {}

func (printer) Record(c bench.Case, values ...bench.Values) {
	for i, metric := range c.Metrics {
		fmt.Println(c.Benchmark, metric.Name, metric.Unit, len(values[i].Samples) >= 30)
	}
}

// The operators load no engine, so they are safe to run in this process.
func Example() {
	plan, err := native.Prepare(context.Background(), native.Request{Suite: "operators", Quick: true})
	if err != nil {
		log.Fatal(err)
	}
	if err := native.Run(plan, native.Worker{}, printer{"operators/matmul"}); err != nil {
		log.Fatal(err)
	}
	// Output:
	// operators/matmul time s true
	// operators/matmul throughput FLOP/s true
}

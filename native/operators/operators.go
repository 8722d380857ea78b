// Package operators measures three plain C kernels on one core. They depend on
// no engine, so they tell a slow machine from slow software.
// memory is STREAM's triad, compute is chains of multiply-adds, and matmul is a product of square matrices.
package operators

import (
	"strconv"

	"gatehouse/native/bench"
)

// revision changes whenever the work does, which starts new histories.
const revision = "1"

type operator struct {
	name        string
	param       string
	quick, full int
	rate        bench.Metric
	build       func(int) kernel
}

var (
	bandwidth  = bench.Metric{Name: "bandwidth", Unit: "B/s", Higher: true, Restates: "time"}
	throughput = bench.Metric{Name: "throughput", Unit: "FLOP/s", Higher: true, Restates: "time"}

	operators = []operator{
		{"memory", "size", 16 << 20, 256 << 20, bandwidth, newTriad},
		{"compute", "steps", 400_000, 10_000_000, throughput, newMultiplyAdd},
		{"matmul", "n", 192, 512, throughput, newMatmul},
	}
)

// Announce tells the recorder of the operators, and returns what measures those that it wants.
func Announce(quick bool, timing bench.Timing, recorder bench.Recorder) (measure func() error) {
	recorder.Found("compiler", compiler())
	schedule := timing.For(quick)

	var cases []bench.Case
	var builders []func() kernel
	for _, op := range operators {
		size := op.full
		if quick {
			size = op.quick
		}
		c := bench.Case{
			Benchmark: "operators/" + op.name,
			Params:    map[string]string{op.param: strconv.Itoa(size), "device": "cpu", "rev": revision},
			Metrics:   []bench.Metric{{Name: "time", Unit: "s"}, op.rate},
		}
		if recorder.Expect(c) {
			cases = append(cases, c)
			builders = append(builders, func() kernel { return op.build(size) })
		}
	}
	return func() error { return sample(schedule, cases, builders, recorder) }
}

func sample(schedule bench.Schedule, cases []bench.Case, builders []func() kernel, recorder bench.Recorder) error {
	kernels := make([]kernel, len(cases))
	probes := make([]bench.Probe, len(cases))
	for i, build := range builders {
		kernels[i] = build()
		probes[i] = func() (float64, error) {
			// An untimed run first, so that the caches hold the same whichever
			// other operators are being measured.
			kernels[i].run()
			elapsed := bench.Stopwatch()
			kernels[i].run()
			return elapsed().Seconds(), nil
		}
	}
	times, err := schedule.Sample(bench.PacerOf(recorder), bench.Stopwatch(), probes...)
	if err != nil {
		return err
	}
	for i, c := range cases {
		if err := kernels[i].check(); err != nil {
			recorder.Fail(c, err)
			continue
		}
		recorder.Record(c, times[i], times[i].Rate(kernels[i].work()))
	}
	return nil
}

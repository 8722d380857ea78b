package result_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"gatehouse/warehouse/result"
)

func TestUnits(t *testing.T) {
	for unit, want := range map[string]string{
		"ms": "0.0015 s time lower", "µs": "1.5e-06 s time lower", "Seconds": "1.5 s time lower", "ns/op": "1.5e-09 s/op s/op lower",
		"GB/s": "1.5e+09 B/s bandwidth higher", "Gb/sec": "1.875e+08 B/s bandwidth higher", "Gbps": "1.875e+08 B/s bandwidth higher",
		"MiB": "1.572864e+06 B bytes lower", "TFLOPS": "1.5e+12 FLOP/s FLOP/s higher", "TFLOPs/s": "1.5e+12 FLOP/s FLOP/s higher",
		"tokens / min": "0.025 tokens/s tokens/s higher", "tokens/s/GPU": "1.5 tokens/s/GPU tokens/s/GPU higher",
		"ms.": "0.0015 s time lower", "ｍｓ": "0.0015 s time lower", "[㎳]": "0.0015 s time lower", "ｔｏｋｅｎｓ／sec.": "1.5 tokens/s tokens/s higher",
		"%": "1.5 % % ", "": "1.5  value ", "ms/s": "0.0015 s/s s/s ",
	} {
		res := result.Result{Unit: unit, Value: new(1.5)}
		for range 2 {
			res.Normalize()
			if got := fmt.Sprint(*res.Value, " ", res.Unit, " ", res.Metric, " ", res.Better); got != want {
				t.Errorf("%q: got %q", unit, got)
			}
		}
	}
	if us, ms := result.ParseUnit("us").ToBase(4123.7), result.ParseUnit("ms").ToBase(4.1237); us != ms {
		t.Errorf("%v differs from %v", us, ms)
	}
}

func TestGarbledUnit(t *testing.T) {
	for text, want := range map[string]string{"Âµs": "Âµs", "latency_î¼s": "î¼s", "碌s/op": "碌s", "?sec": "?sec", "µs": "", "μs/op": "", "耗时s": "", "cafés": ""} {
		if got := result.GarbledUnit(text); got != want {
			t.Errorf("%q: got %q", text, got)
		}
	}
}

func TestSpreadCountsOutliersAndLeavesOutWarmUp(t *testing.T) {
	res := result.Result{Warmup: []float64{900}, Samples: []float64{10, 11, 9, 10, 30}}
	res.Normalize()
	if got := fmt.Sprintf("%v %.4v", *res.Value, res.Spread().CV); got != "10 0.6409" || res.Spread().Outliers != 1 {
		t.Errorf("got %s and %+v", got, res.Spread())
	}
}

func TestIdentity(t *testing.T) {
	run := func(change func(*result.Run)) string {
		r := result.Run{Testbed: "rig", Commit: "abc", Role: result.Mainline, Results: []result.Result{
			{Series: result.Series{Benchmark: "a", Params: result.Params{"x": "1"}}, Value: new(1.0)},
			{Series: result.Series{Benchmark: "b"}, Samples: []float64{1, 2}},
		}}
		change(&r)
		id, _ := r.Identity()
		return id
	}
	// Stored digests are compared with new ones, so this value must never change.
	const pinned = "1c9c6b19c607b00eb739"
	for name, change := range map[string]func(*result.Run){
		"nothing": func(*result.Run) {},
		"order":   func(r *result.Run) { slices.Reverse(r.Results) },
		"job":     func(r *result.Run) { r.Job, r.Host, r.Attempt = "2", "other", 2 },
	} {
		if got := run(change); got != pinned {
			t.Errorf("%s: got %s", name, got)
		}
	}
	for name, change := range map[string]func(*result.Run){
		"testbed": func(r *result.Run) { r.Testbed = "other" },
		"commit":  func(r *result.Run) { r.Commit = "abd" },
		"time":    func(r *result.Run) { r.Time = time.Unix(1, 0) },
		"sample":  func(r *result.Run) { r.Results[1].Samples[1] = 3 },
		"param":   func(r *result.Run) { r.Results[0].Params = result.Params{"x1": ""} },
	} {
		if run(change) == pinned {
			t.Errorf("another %s has the same id", name)
		}
	}
}

func TestSelector(t *testing.T) {
	series := result.Series{Benchmark: "nccl/all_reduce[big]", Params: result.Params{"size": "8", "op": "sum"}, Metric: "time"}
	for pattern, want := range map[string]bool{"": true, "*": true, "nccl/*": true, "*reduce*": true, "nccl/all_reduce[big]": true,
		"n*l*[big]": true, "nccl": false, "*reduce": false, "*big]*big]": false} {
		if (result.Selector{Benchmark: pattern, Params: result.Params{"size": "8"}}).Matches("rig", series) != want {
			t.Errorf("%q: want %t", pattern, want)
		}
	}
	for _, selector := range []result.Selector{{Testbed: "other"}, {Metric: "bytes"}, {Params: result.Params{"size": "9"}}} {
		if selector.Matches("rig", series) {
			t.Errorf("%+v matches", selector)
		}
	}
}

func ExampleTestbed_Name() {
	h100 := result.Device{Model: "NVIDIA H100 80GB HBM3"}
	fmt.Println(result.Testbed{Devices: []result.Device{h100, h100}, CPU: "Intel(R) Xeon(R) Platinum 8480+", Cores: 112}.Name())
	// Output: 2x H100 80GB HBM3, Intel Xeon Platinum 8480+
}

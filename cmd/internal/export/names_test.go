package export

import (
	"testing"

	"gatehouse/warehouse/result"
)

func TestAFileIsNamedAfterTheKindOfSuiteAndTheGPU(t *testing.T) {
	const gpus = "8x H100 80GB HBM3, Xeon"
	for _, c := range []struct{ suite, builtin, benchmark, device, testbed, want string }{
		{"sweep", "training", "training/gpt-mini", "cuda", gpus, "training_benchmark_h100_80gb_hbm3.csv"},
		{"sweep", "training", "training/gpt-mini", "cpu", gpus, "training_benchmark_cpu.csv"},
		{"sweep", "training", "", "", gpus, "training_benchmark_h100_80gb_hbm3.csv"},
		{"serving", "default", "", "", "2-core EPYC", "inference_benchmark_cpu.csv"},
		{"../My Suite", "", "step", "", "lab", "my_suite_benchmark_lab.csv"},
	} {
		series := result.Series{Benchmark: c.benchmark, Params: result.Params{"device": c.device}, Metric: "time"}
		if c.benchmark == "" {
			series = result.Series{Benchmark: c.suite, Metric: result.SuiteMetric}
		}
		run := result.Run{Suite: c.suite, Testbed: c.testbed, Environment: map[string]string{"setting:builtin": c.builtin}, Results: []result.Result{{Series: series}}}
		if got := nameOf(run); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

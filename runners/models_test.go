package runners_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"gatehouse/native/bench"
	"gatehouse/runners"
	"gatehouse/warehouse/result"
)

func TestOperatorsWithoutPyTorch(t *testing.T) {
	var log strings.Builder
	suite := runners.Suite{Name: "canary", Builtin: "operators", Quick: true, Env: map[string]string{"PATH": t.TempDir()}}
	run := measure(t, suite, runners.Options{Log: &log})
	wantAllOK(t, run, 6)
	wantText(t, log.String(), "PyTorch operators are left out")
	wantRate(t, run.Results[1], run.Results[0], 3*16<<20)
	if run.Suite != "canary" || run.Testbed != runners.Machine().Name() || run.Host == "" || run.Time.IsZero() ||
		run.Environment["kernel"] == "" || len(run.Telemetry) == 0 || len(run.Results[0].Warmup) == 0 {
		run.Results = nil
		t.Errorf("the run is incomplete: %+v", run)
	}

	again := measure(t, suite, runners.Options{Only: []result.Series{run.Results[4].Series}})
	wantAllOK(t, again, 2)
	if again.Results[0].Key() != run.Results[4].Key() || again.Results[1].Key() != run.Results[5].Key() {
		t.Errorf("measured %v again, want the matrix product", summary(again))
	}
	if diff := cmp.Diff(run.Environment, again.Environment); diff != "" {
		t.Errorf("the environment changed between runs: %s", diff)
	}
}

func TestOperatorsWithPyTorch(t *testing.T) {
	// Without PyTorch the operators would still run, so another suite decides whether to skip.
	measure(t, runners.Suite{Builtin: "inference", Device: "cpu", Quick: true}, runners.Options{Only: []result.Series{{Benchmark: "none"}}})
	choices := bench.Choices{Operators: []string{"matmul", "copy_h2d"}, Timing: bench.Timing{MaxTime: time.Nanosecond}}
	run := measure(t, runners.Suite{Builtin: "operators", Device: "cpu", Quick: true, Choices: choices}, runners.Options{})
	outcomes := map[string]string{}
	for _, r := range run.Results {
		if r.Metric == "time" {
			outcomes[r.Benchmark] = string(r.Outcome) + ": " + r.Message
		}
	}
	const cut = "ok: max_time (1ns) cut it short after 1 of 200 samples"
	want := map[string]string{
		"operators/memory": cut, "operators/compute": cut, "operators/matmul": cut,
		"torch/matmul": cut, "torch/copy_h2d": "skipped: it needs a GPU",
	}
	if diff := cmp.Diff(want, outcomes); diff != "" {
		t.Error(diff)
	}
}

func TestTraining(t *testing.T) {
	suite := runners.Suite{Builtin: "training", Device: "cpu", Quick: true}
	run := measure(t, suite, runners.Options{})
	wantAllOK(t, run, 9+9+8)
	wantRate(t, find(t, run, "throughput"), find(t, run, "step_time"), 2*32)
	if run.Environment["pytorch"] == "" {
		t.Errorf("the environment %v lacks PyTorch's version", run.Environment)
	}

	// A guess among 256 tokens costs ln 256; no model can do better than ln 4.
	loss, peak := find(t, run, "loss"), find(t, run, "peak_memory")
	if first := loss.Curve.Y[0]; first < math.Log(256) || *loss.Value < math.Log(4) || *loss.Value > first/2 {
		t.Errorf("the loss went from %g to %g", first, *loss.Value)
	}
	// Each of the model's 466,688 parameters has a gradient and two moments.
	if least := 466_688.0 * 4 * 4; *peak.Value < least || *peak.Value > 2*least {
		t.Errorf("peak memory is %g bytes, want somewhat over %g", *peak.Value, least)
	}

	alone := measure(t, suite, runners.Options{Only: []result.Series{loss.Series, peak.Series}})
	if first, second := *peak.Value, *find(t, alone, "peak_memory").Value; first != second {
		t.Errorf("peak memory was %g, then %g", first, second)
	}
	if first, second := *loss.Value, *find(t, alone, "loss").Value; math.Abs(first/second-1) > 1e-3 {
		t.Errorf("the loss was %g, then %g", first, second)
	}
}

func TestInference(t *testing.T) {
	run := measure(t, runners.Suite{Builtin: "inference", Device: "cpu", Quick: true}, runners.Options{})
	wantAllOK(t, run, 9+10+7)
	if first := find(t, run, "time_to_first_token"); len(first.Samples) < 30 || first.Params["threads"] != "1" {
		t.Errorf("%s has %d samples", first.Series, len(first.Samples))
	}
}

func TestOutOfMemoryIsRecordedAndTheNextCaseRuns(t *testing.T) {
	choices := bench.Choices{Models: []string{"resnet18"}, Sizes: []string{"small", "tiny"}, LimitVRAMGB: 0.02}
	run := measure(t, runners.Suite{Builtin: "training", Device: "cpu", Quick: true, Choices: choices}, runners.Options{})
	if len(run.Results) != 2*8 {
		t.Fatalf("got %v", summary(run))
	}
	for _, r := range run.Results {
		if want := map[string]result.Outcome{"small": result.OutOfMemory, "tiny": result.OK}[r.Params["size"]]; r.Outcome != want {
			t.Errorf("%s is %s, want %s: %s", r.Series, r.Outcome, want, r.Message)
		}
	}
	wantText(t, run.Results[0].Message, "limit_vram_gb is 0.02")

	for _, limit := range []float64{-1, math.NaN(), 24 << 10} {
		suite := runners.Suite{Builtin: "training", Choices: bench.Choices{LimitVRAMGB: limit}}
		wantError(t, runners.Check(t.Context(), suite, runners.Options{}), "give a positive number of GiB")
	}
}

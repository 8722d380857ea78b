package explorer_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"gatehouse/warehouse"
	"gatehouse/warehouse/formats"
	"gatehouse/warehouse/result"
	"gatehouse/warehouse/result/signals"
)

var march = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

func store(t testing.TB, path string, runs ...result.Run) string {
	t.Helper()
	w, err := warehouse.Open(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	for _, run := range runs {
		for i := range run.Results {
			run.Results[i].Normalize()
		}
	}
	if _, err := w.Store(t.Context(), runs...); err != nil {
		t.Fatal(err)
	}
	return path
}

func decide(t *testing.T, path string, decision result.Decision) (id string) {
	t.Helper()
	w, err := warehouse.Open(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	decision.Time = time.Now()
	if id, err = w.Decide(t.Context(), decision); err != nil {
		t.Fatal(err)
	}
	return id
}

// accepting is for the series that slows down in upgraded.
func accepting(percent float64) result.Decision {
	run := links(1, 1.6, "")
	run.Results[0].Normalize()
	return result.Decision{Kind: result.Accept, Author: "maintainer", Reason: "<i>safer</i> protocol", Percent: percent,
		Levels: map[string]map[string]float64{run.Testbed: {run.Results[0].Key(): *run.Results[0].Value}}}
}

func newPath(t testing.TB) string { return filepath.Join(t.TempDir(), "results.duckdb") }

func runOn(day int, id, suite string, results ...result.Result) result.Run {
	return result.Run{ID: id, Suite: suite, Testbed: "8x H100", Branch: "main", Role: result.Mainline,
		Commit: fmt.Sprintf("c0ffee%d", day), Time: march.AddDate(0, 0, day), Results: results}
}

func measured(benchmark string, params result.Params, metric string, value float64, unit string) result.Result {
	return result.Result{Series: result.Series{Benchmark: benchmark, Params: params, Metric: metric}, Value: &value, Unit: unit}
}

// links moves 1 KiB to 16 MiB, at a peak of this many GB/s.
func links(day int, peak float64, nccl string) result.Run {
	run := runOn(day, fmt.Sprintf("links-%d", day), "links")
	run.Environment = map[string]string{"nccl": nccl, "driver": "570.86"}
	for i := range 8 {
		size, rate := 1024<<(2*i), peak*float64(i+1)/8
		params := result.Params{"size": strconv.Itoa(size), "ranks": "8"}
		seconds := measured("nccl/all_reduce", params, "time", float64(size)/rate, "ns")
		seconds.Samples, seconds.Span = []float64{*seconds.Value * 0.9, *seconds.Value, *seconds.Value * 1.1}, result.Span{From: float64(i), To: float64(i + 1)}
		run.Results = append(run.Results, seconds, measured("nccl/all_reduce", params, "bus_bandwidth", rate, "GB/s"))
		run.Telemetry = append(run.Telemetry, result.Reading{Seconds: float64(i + 1), Source: "gpu0", Signal: signals.GPUMemory, Value: float64((i + 1) << 30)})
	}
	return run
}

func training(day int, rate float64) result.Run {
	run := runOn(day, fmt.Sprintf("train-%d", day), "distributed")
	run.Environment = map[string]string{"pytorch": "2.9", "setting:learning_rate": fmt.Sprint(rate)}
	for _, ranks := range []float64{2, 4} {
		params := result.Params{"ranks": fmt.Sprint(ranks)}
		loss := measured("distributed/gpt-mini", params, "loss", 2, "")
		loss.Curve.Axis = "step"
		for step := range 50 {
			loss.Curve.X, loss.Curve.Y = append(loss.Curve.X, float64(step)), append(loss.Curve.Y, 2+4*math.Exp(-rate*float64(step)))
		}
		throughput := measured("distributed/gpt-mini", params, "throughput", 1000*ranks, "tokens/s")
		throughput.Curve = result.Curve{Axis: "step", X: []float64{1, 2}, Y: []float64{900 * ranks, 1000 * ranks}}
		run.Results = append(run.Results, loss, throughput, measured("distributed/gpt-mini", params, "step_time", 400/ranks, "ms"))
	}
	return run
}

// level is one file of a serving benchmark.
func level(day int, streams float64) result.Run {
	params := result.Params{"concurrency": fmt.Sprint(streams), "requests": fmt.Sprint(8 * streams), "backend": "vllm"}
	one := func(metric string, value float64, unit string) result.Result {
		return measured("serving/llama", params, metric, value, unit)
	}
	return runOn(day, fmt.Sprintf("load-%d", day), "vllm", one("ttft_p50", 20*streams, "ms"), one("ttft_p99", 50*streams, "ms"),
		one("latency_p50", 100*streams, "ms"), one("latency_p99", 300*streams, "ms"), one("output_throughput", 100*math.Sqrt(streams), "tokens/s"))
}

// grid has a cell that ran out of memory, recorded as a matrix records it.
func grid(day int) result.Run {
	run := runOn(day, "grid", "grid")
	for _, batch := range []float64{8, 16, 32} {
		for p2p, speed := range map[string]float64{"on": 100, "off": 70} {
			cell := result.Params{"batch": fmt.Sprint(batch), "p2p": p2p}
			r := measured("inference/llama", cell, "throughput", speed*batch, "tokens/s")
			if batch == 32 && p2p == "off" {
				r = result.Result{Series: result.Series{Benchmark: "grid", Params: cell, Metric: result.SuiteMetric}, Outcome: result.OutOfMemory}
			}
			run.Results = append(run.Results, r)
		}
	}
	return run
}

func kernels(day int) result.Run {
	run := runOn(day, "kernels", "operators", measured("operators/memory", result.Params{"size": "1024"}, "time", 1, "ms"))
	for i, size := range []string{"large", "tiny", "small"} {
		params := result.Params{"size": size}
		run.Results = append(run.Results, measured("torch/matmul", params, "time", float64(i+1), "ms"),
			measured("torch/matmul", params, "throughput", float64(i+1), "TFLOP/s"), measured("torch/matmul", params, "bandwidth", float64(i+1), "GB/s"))
	}
	return run
}

// variants has one, "pruned", that another beats in both size and accuracy.
func variants(day int) result.Run {
	run := runOn(day, "variants", "compression")
	for method, figures := range map[string][2]float64{"original": {100, 95}, "quantized": {25, 93}, "pruned": {50, 90}} {
		accuracy := measured("compression/llama", result.Params{"method": method}, "accuracy", figures[1], "%")
		accuracy.Better = result.Higher
		run.Results = append(run.Results, accuracy, measured("compression/llama", result.Params{"method": method}, "model_size", figures[0], "MiB"))
	}
	return run
}

func search(day int) (runs []result.Run) {
	for i, stage := range []string{"screen", "screen", "final", "summary"} {
		r := measured("kernel", result.Params{"tile": strconv.Itoa(16 << min(i, 1))}, "time", 9-float64(min(i, 1)), "ms")
		if stage == "summary" {
			r.Benchmark, r.Message = "tune/tiles", "best"
		}
		run := runOn(day, fmt.Sprintf("trial-%d", i+1), "tiles", r)
		run.Role, run.Job, run.Attempt = result.Experiment, "tune/1", i+1
		run.Environment = map[string]string{"tune:stage": stage, "tune:metric": "time", "tune:better": "lower"}
		runs = append(runs, run)
	}
	return runs
}

func sample() []result.Run {
	change := links(4, 300, "2.28.3")
	change.Branch, change.Role = "upgrade", result.Candidate
	return append(search(0), links(1, 390, "2.27.5"), links(2, 410, "2.27.5"), links(3, 400, "2.27.5"), change,
		training(5, 0.1), training(6, 0.2), level(7, 1), level(8, 4), level(9, 16), kernels(10), variants(11), grid(12))
}

func imported(t *testing.T, name string) []result.Run {
	path := filepath.Join("../../../warehouse/formats/testdata/gpu", name)
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	runs, err := formats.Read(path, file)
	if err != nil {
		t.Fatal(err)
	}
	for i := range runs {
		runs[i].ID, runs[i].Testbed, runs[i].Role = fmt.Sprint(name, i), "lab", result.Mainline
	}
	return runs
}

// importedPages says where each tool's output belongs.
var importedPages = map[string]string{
	"nccl-tests.json": "communication", "osu.log": "communication", "perftest.log": "communication", "nvbandwidth.json": "communication",
	"megatron.log": "training", "torchtitan.log": "training", "trainer-state.json": "training", "mlperf-training.log": "training",
	"llama-bench.json": "inference", "vllm-latency.json": "inference", "vllm-throughput.json": "inference",
	"vllm-serve.json": "serving", "sglang.jsonl": "serving", "nvbench.json": "operators",
}

func allImported(t *testing.T) (runs []result.Run) {
	for name := range importedPages {
		runs = append(runs, imported(t, name)...)
	}
	return runs
}

package formats_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gatehouse/warehouse/formats"
	"gatehouse/warehouse/result"
)

// readWithWarnings joins the warnings in one text.
func readWithWarnings(t *testing.T, options formats.Options, name, content string) (runs []result.Run, warnings string) {
	t.Helper()
	options.Warn = func(warning error) { warnings += warning.Error() + "\n" }
	runs, err := options.Read(name, strings.NewReader(content))
	if err != nil {
		t.Fatal(err)
	}
	return runs, warnings
}

func TestVLLMsJSONAndLogAreOneSeries(t *testing.T) {
	const saved = `{"backend": "vllm", "model_id": "acme/Tiny-1B", "num_prompts": 100, "gpu": "L4", "request_rate": 0.125, "burstiness": 0.7,
		"completed": 100, "total_input_tokens": 51100, "total_output_tokens": 3200, "output_throughput": 64.0, "median_ttft_ms": 21.5}`
	printed := strings.NewReplacer("seed=3", "metadata=['gpu=L4']", "rate: 2.0", "rate: 0.125\nBurstiness factor: 0.7 (Gamma distribution)",
		"Benchmark duration", "Request rate configured (RPS): 0.12\nTotal input tokens: 51100\nTotal generated tokens: 3200\nBenchmark duration").Replace(gpuFixture(t, "vllm-serve.log"))
	if diff := cmp.Diff(lines(read(t, saved)), lines(read(t, printed))); diff != "" {
		t.Error(diff)
	}
	if got := read(t, printed)[0].Environment["setting:random_input_len"]; got != "512" {
		t.Errorf("the flag is kept as %q", got)
	}
}

func TestLatenciesWithNoUnit(t *testing.T) {
	const record = `{"model": "m", "conc": 8, "output_tput_per_gpu": 50, "mean_ttft": 0.3, "median_ttft": 0.25, "p99_ttft_s": 0.5, "power": 300}`
	runs, warnings := readWithWarnings(t, formats.Options{}, "file", record)
	if res := gpuMetric(t, runs, "ttft_p50"); res.Unit != "" || res.Better != result.Lower || res.Restates != "" || res.Params["concurrency"] != "8" {
		t.Errorf("got %+v", res)
	}
	if !strings.Contains(warnings, "--unit") || !strings.Contains(warnings, "does not know: power") || gpuMetric(t, runs, "ttft_p99").Unit != "s" {
		t.Errorf("got %q and %+v", warnings, runs)
	}
	runs, _ = readWithWarnings(t, formats.Options{Imports: []formats.Import{{Unit: "ms"}}}, "file", record)
	if !slices.Contains(lines(runs), "serving/m concurrency=8 ttft_p50: 0.00025 s") {
		t.Errorf("got %q", lines(runs))
	}
}

func TestASweepsFlagsAreParameters(t *testing.T) {
	want := []string{"serving/m block_size=32 enforce_eager=true requests=10 output_throughput: 64 tokens/s"}
	for _, content := range []string{
		`{"model_id": "m", "num_prompts": 10, "output_throughput": 64.0, "run_number": 1, "block_size": 32, "enforce_eager": true}`,
		",model_id,num_prompts,max_concurrency,output_throughput,run_number,block_size,enforce_eager\n0,m,10,,64.0,1,32.0,True\n",
	} {
		if diff := cmp.Diff(want, lines(read(t, content))); diff != "" {
			t.Error(diff)
		}
	}
}

func TestAIPerfsOtherLayouts(t *testing.T) {
	const cancelled = `{"records": {"request_latency": {"unit": "ms", "avg": 9, "p50": 8}, "request_count": {"unit": "requests", "avg": 90},
		"error_request_count": {"unit": "requests", "avg": 10}}, "error_summary": [{"error_details": {"type": "RequestCancellationError"}, "count": 10}],
		"input_config": {"endpoint": {"model_names": ["a/m"]}, "loadgen": {"request_rate": 2.0}}}`
	const genai = `{"request_latency": {"unit": "ns", "avg": 9e6, "p50": 8e6}, "input_config": {"model": ["m"], "concurrency": null, "request_rate": 2, "output_tokens_mean": -1}}`
	for _, content := range []string{cancelled, genai} {
		if diff := cmp.Diff([]string{"serving/m rate=2 latency_p50: 0.008 s"}, lines(read(t, content))); diff != "" {
			t.Error(diff)
		}
	}
	telemetry := "\n\nEndpoint,GPU_Index,GPU_Name,GPU_UUID,Metric,avg\nh:1,0,NVIDIA L4,GPU-1,GPU Power Usage (W),60.00\n"
	runs, _ := readWithWarnings(t, formats.Options{}, "m-chat-concurrency8/export.csv", gpuFixture(t, "aiperf.csv")+telemetry)
	power := gpuMetric(t, runs, "gpu_power_usage_0")
	if got := fmt.Sprint(runs[0].Devices, power.Params["concurrency"], *power.Value, *gpuMetric(t, runs, "ttft_max").Value); got != "[{NVIDIA L4  GPU-1}]860 1.2" {
		t.Errorf("got %s", got)
	}
}

func TestAIPerfsPrintedTables(t *testing.T) {
	const printed = "NVIDIA AIPerf | LLM Metrics\n┃ Metric ┃ avg ┃ p99 ┃\n┡━━╇━━╇━━┩\n│ Request Latency │ 1,500.00 │ 1,600.00 │\n│ (ms) │ │ │\n" +
		"│ Request Throughput (requests/sec) │ %d.00 │ N/A │\n└──┴──┴──┘\nCSV Export: artifacts/m-chat-concurr\nency%[1]d/profile_export_aiperf.csv\n"
	want := []string{"serving/aiperf concurrency=2 request_throughput: 2 requests/s", "serving/aiperf concurrency=2 latency_mean: 1.5 s",
		"serving/aiperf concurrency=8 request_throughput: 8 requests/s", "serving/aiperf concurrency=8 latency_mean: 1.5 s"}
	if diff := cmp.Diff(want, lines(read(t, fmt.Sprintf(printed, 2)+fmt.Sprintf(printed, 8)))); diff != "" {
		t.Error(diff)
	}
	lost := strings.Replace(fmt.Sprintf(printed, 2), "└", "│ Output Token Throughput (tokens/sec) │ nan │ N/A │\n└", 1)
	if got := read(t, lost)[0].Results[0]; got.Outcome != result.Failed {
		t.Errorf("got %+v", got)
	}
	const early = "┃ Statistic ┃ avg ┃ p99 ┃\n│ Request latency (ms) │ 500.00 │ 600.00 │\n└──┴──┴──┘\nRequest throughput (per sec): 2.00\n"
	if got := lines(read(t, early)); !slices.Contains(got, "serving/genai-perf request_throughput: 2 requests/s") {
		t.Errorf("got %q", got)
	}
}

func TestTrtexecBeforeVersion8(t *testing.T) {
	const log = "&&&& RUNNING TensorRT.trtexec # trtexec --loadEngine=net.plan\n[I] Host Latency\n[I] median: 4.5 ms (end to end 9 ms)\n" +
		"[I] percentile: 5 ms at 99% (end to end 10 ms at 99%)\n[I] throughput: 0 qps\n[I] GPU Compute\n[I] median: 4 ms\n"
	runs := read(t, log)
	if diff := cmp.Diff([]string{"inference/net latency_p50: 0.0045 s"}, lines(runs)); diff != "" || *gpuMetric(t, runs, "latency_p99").Value != 0.005 {
		t.Error(diff, runs)
	}
}

func TestLlamaBenchsUnknownColumns(t *testing.T) {
	const header, row = "model_type,n_prompt,avg_ts,%s\n", "m,512,100,%s\n"
	for _, c := range []struct{ column, first, second, want string }{
		{"ci_pipeline", "8812", "8812", "input_tokens=512"}, {"energy (J)", "301", "305", "input_tokens=512"}, {"new_cache", "a", "b", "input_tokens=512 new_cache=a"},
	} {
		if got := read(t, fmt.Sprintf(header+row+row, c.column, c.first, c.second))[0].Results[0].Params.String(); got != c.want {
			t.Errorf("with %s: got %s", c.column, got)
		}
	}
}

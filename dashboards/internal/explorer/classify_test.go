package explorer

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"gatehouse/warehouse/result"
)

func TestCasesAreKnownByWhatTheySay(t *testing.T) {
	for described, want := range map[string]string{
		"comm.NcclTest.AllReduce device_used=2 latency:s":           "[communication] [NCCL] [] [2]",
		"my-links busbw:B/s":                                        "[communication] [] [] []",
		"train.InfiniTrain.SFT model=Qwen3 throughput:tokens/s":     "[training] [InfiniTrain] [Qwen3] []",
		"training_benchmark_GPU num_gpus=8 mode=tp latency:s":       "[training] [] [] [8]",
		"faults/gpt-mini ranks=2 recovery_time:s loss:":             "[training] [] [gpt-mini] [2]",
		"training/megatron step_time:s":                             "[training] [Megatron] [] []",
		"bench/nccl-tuned step_time:s":                              "[training] [NCCL] [nccl-tuned] []",
		"infer.InfiniLM.Service concurrency=8 latency:s":            "[serving] [InfiniLM] [] []",
		"infer.InfiniLM.Direct latency:s":                           "[inference] [InfiniLM] [] []",
		"chat rate=4 ttft_p50:s":                                    "[serving] [] [] []",
		"results tp=4 tokens_per_sec:tokens/s":                      "[inference] [] [] [4]",
		"inference/mlperf scenario=Server throughput:tokens/s":      "[serving] [] [] []",
		"frameworks/vit scenario=single-stream framework=mine l:s":  "[inference] [mine] [vit] []",
		"models/bert phase=inference forward_latency:s":             "[inference] [] [bert] []",
		"compression/llama forward_latency:s loss: accuracy:%":      "[inference] [] [llama] []",
		"torch/attention time:s":                                    "[operators] [PyTorch] [] []",
		"gemm throughput:FLOP/s":                                    "[operators] [] [] []",
		"BenchmarkCRC32 size=512 time:s bandwidth:B/s":              "[] [] [] []",
		"BenchmarkConstraints strain:s packet_losses: server_hit:%": "[] [] [] []",
		"training/gpt dp_shard=4 tp=2 loss:":                        "[training] [] [gpt] [8]",
		"training/gpt phase=eval mean_loss:":                        "[inference] [] [gpt] []",
		"board Loss/train:":                                         "[training] [] [] []",
		"timm infer_step_time:s":                                    "[inference] [] [] []",
		"--- time:s":                                                "[] [] [] []",
	} {
		fields := strings.Fields(described)
		series, measures := result.Series{Benchmark: fields[0], Params: result.Params{}}, []measure{}
		for _, field := range fields[1:] {
			if name, value, isParam := strings.Cut(field, "="); isParam {
				series.Params[name] = value
			} else {
				metric, unit, _ := strings.Cut(field, ":")
				measures = append(measures, measure{metric, unit})
			}
		}
		tags := tagsOf(series, measures)
		if got := fmt.Sprint(tags.Pages[:len(tags.Pages)-1], tags.Frameworks, tags.Models, tags.Devices); got != want {
			t.Errorf("%s: got %s, want %s", described, got, want)
		}
	}
}

func TestALoadIsNamedWhateverTheSuiteAndBenchmark(t *testing.T) {
	for want, params := range map[string]result.Params{
		"rate inf": {"backend": "vllm"}, "rate 4": {"backend": "vllm", "rate": "4"}, "concurrency 8": {"backend": "vllm", "concurrency": "8"}, "": {"mode": "serving"},
	} {
		if got := tagsOf(result.Series{Benchmark: "chat", Params: params}, []measure{{"ttft_p50", "s"}}).loads; !slices.Equal(got, []string{want}) {
			t.Errorf("%v: got %q, want %q", params, got, want)
		}
	}
}

func TestAValueIsKnownAsTheStatisticThatItIs(t *testing.T) {
	for value, want := range map[float64]string{2: "median of 3", 35.0 / 3: "mean of 3", 11.66667: "mean of 3", 4: "geometric mean of 3", 96.0 / 49: "harmonic mean of 3", 1: "over 3 samples"} {
		if got := resultOf(&result.Result{Value: &value, Samples: []float64{1, 2, 32}}, false).Statistic; got != want {
			t.Errorf("%v: got %q, want %q", value, got, want)
		}
	}
	if got := resultOf(&result.Result{Value: new(3.0), Samples: []float64{1, 2, 6, 7}}, false).Statistic; got != "median of 4" {
		t.Errorf("the rate at the median time: got %q", got)
	}
}

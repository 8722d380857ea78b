package explorer

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"gatehouse/warehouse/result"
)

// The pages on which a case can stand. Every case is on Sweeps.
const (
	communication = "communication"
	training      = "training"
	inference     = "inference"
	serving       = "serving"
	operators     = "operators"
	sweeps        = "sweeps"
)

// A case is a benchmark with one choice of parameters, and all of its metrics.
func caseKey(s result.Series) string {
	return result.Series{Benchmark: s.Benchmark, Params: s.Params}.Key()
}

// lineageOf is the same for every revision of a case's workload, of which only the last is current.
func lineageOf(s result.Series) string {
	if _, revised := s.Params["rev"]; revised {
		s.Params = maps.Clone(s.Params)
		delete(s.Params, "rev")
	}
	return caseKey(s)
}

type measure struct{ metric, unit string }

var (
	collectiveName   = regexp.MustCompile(`all.?reduce|all.?gather|reduce.?scatter|all.?to.?all|send.?recv`)
	collectiveMetric = regexp.MustCompile(`^(bus|alg|algorithm)_?(bw|bandwidth)`)
	trainingMetric   = regexp.MustCompile(`(^|[_.])(step_time|train|training)($|_)`)
	lossMetric       = regexp.MustCompile(`(^|[_.])loss$`)
	inferenceMetric  = regexp.MustCompile(`ttft|tpot|time_to_first_token|time_per_token|^itl_|prefill|decode_|forward_latency|^output_t`)
)

// pagesOf goes by what a case says about itself, never by the tool that measured it.
func pagesOf(s result.Series, measures []measure) []string {
	names := words(s.Benchmark, s.Params["phase"], s.Params["mode"], s.Params["scenario"], s.Params["task"])
	named := func(list ...string) bool {
		return slices.ContainsFunc(list, func(word string) bool { return slices.Contains(names, word) })
	}
	has := func(list ...string) bool {
		return slices.ContainsFunc(list, func(name string) bool { return s.Params[name] != "" })
	}
	reports := func(pattern *regexp.Regexp) bool {
		return slices.ContainsFunc(measures, func(m measure) bool { return pattern.MatchString(strings.ToLower(m.metric)) })
	}
	counts := func(units ...string) bool {
		return slices.ContainsFunc(measures, func(m measure) bool { return slices.Contains(units, m.unit) })
	}

	if named("nccl", "rccl", "mpi", "osu", "perftest", "nvbandwidth", "comm", "collectives") && !reports(trainingMetric) ||
		collectiveName.MatchString(strings.ToLower(s.Benchmark)) || reports(collectiveMetric) {
		return []string{communication, sweeps}
	}
	if named("operators", "operator", "ops", "nvbench", "kernel", "kernels", "hardware") || names[0] == "torch" || has("operator") {
		return []string{operators, sweeps}
	}
	var pages []string
	infers := named("inference", "infer") || reports(inferenceMetric)
	if named("training", "train", "pretrain", "finetune") || reports(trainingMetric) || reports(lossMetric) && !infers {
		pages = append(pages, training)
	}
	infers = infers || pages == nil && (has("scenario") && named("offline", "stream") || counts("tokens/s", "images/s", "queries/s"))
	switch {
	case named("serving", "service"), has("scenario") && named("server", "interactive"), infers && has("concurrency", "rate", "request_rate", "qps"):
		pages = append(pages, serving)
	case infers:
		pages = append(pages, inference)
	case pages == nil && counts("FLOP/s"):
		pages = append(pages, operators)
	}
	return append(pages, sweeps)
}

// words has at least one element.
func words(texts ...string) []string {
	parts := strings.FieldsFunc(strings.ToLower(strings.Join(texts, " ")), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return append(parts, "")
}

// frameworks names them by the words that give them away.
var frameworks = map[string]string{
	"pytorch": "PyTorch", "torch": "PyTorch", "tensorflow": "TensorFlow", "onnxruntime": "ONNX Runtime", "jax": "JAX",
	"vllm": "vLLM", "sglang": "SGLang", "llama.cpp": "llama.cpp", "llama-bench": "llama.cpp", "tensorrt": "TensorRT",
	"megatron": "Megatron", "torchtitan": "torchtitan", "huggingface": "Transformers", "transformers": "Transformers", "deepspeed": "DeepSpeed",
	"nccl": "NCCL", "nccltest": "NCCL", "rccl": "RCCL", "mpi": "MPI", "osu": "MPI",
	"infinilm": "InfiniLM", "infinitrain": "InfiniTrain", "infinicore": "InfiniCore",
}

func frameworksIn(names ...string) (found []string) {
	for _, name := range names {
		if framework, known := frameworks[strings.ToLower(name)]; known {
			found = append(found, framework)
		}
	}
	return found
}

// tagsOf says what a case lets its run be found by.
func tagsOf(s result.Series, measures []measure) tags {
	t := tags{Benchmarks: []string{s.Benchmark}, Pages: pagesOf(s, measures)}
	t.Frameworks = frameworksIn(append(words(s.Benchmark), s.Params["backend"], s.Params["engine"], s.Params["framework"])...)
	if own := s.Params["framework"]; own != "" && frameworksIn(own) == nil {
		t.Frameworks = append(t.Frameworks, own)
	}

	_, model, _ := strings.Cut(s.Benchmark, "/")
	switch {
	case s.Params["model"] != "":
		t.Models = []string{s.Params["model"]}
	case model != "" && model != "mlperf" && frameworksIn(model) == nil && slices.Contains([]string{training, inference, serving}, t.Pages[0]):
		t.Models = []string{model}
	}

	for _, name := range []string{"ranks", "gpus", "num_gpus", "world_size", "device_used", "tensor_parallel", "tp", "parallel.tp"} {
		if n, err := strconv.Atoi(s.Params[name]); err == nil && n > 0 {
			t.Devices = []int{n}
			break
		}
	}
	return t
}

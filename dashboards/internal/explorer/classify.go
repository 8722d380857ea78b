package explorer

import (
	"cmp"
	"fmt"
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
	lossMetric       = regexp.MustCompile(`(^|[_./])loss($|/)`)
	evaluationPhase  = regexp.MustCompile(`^(eval|valid|predict|test)`)
	inferenceMetric  = regexp.MustCompile(`ttft|tpot|time_to_first_token|time_per_token|^itl_|prefill|decode_|forward_latency|^output_t|^infer`)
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
	// An evaluation trains nothing, so its speed and its loss must not pass for the training's.
	if evaluationPhase.MatchString(s.Params["phase"]) {
		return []string{inference, sweeps}
	}
	var pages []string
	infers := named("inference", "infer") || reports(inferenceMetric)
	if named("training", "train", "pretrain", "finetune") || slices.ContainsFunc(measures, timesTraining) || reports(lossMetric) && !infers {
		pages = append(pages, training)
	}
	infers = infers || pages == nil && (has("scenario") && named("offline", "stream") || counts("tokens/s", "images/s", "queries/s"))
	switch {
	case named("serving", "service"), has("scenario") && named("server", "interactive"), infers && has(loadParams...), has("backend") && hasMetric(measures, "ttft_p50"):
		pages = append(pages, serving)
	case infers:
		pages = append(pages, inference)
	case pages == nil && counts("FLOP/s"):
		pages = append(pages, operators)
	}
	return append(pages, sweeps)
}

func hasMetric(measures []measure, names ...string) bool {
	return slices.ContainsFunc(measures, func(m measure) bool { return slices.Contains(names, m.metric) })
}

// timesTraining is false of timm's infer_step_time.
func timesTraining(m measure) bool {
	metric := strings.ToLower(m.metric)
	return trainingMetric.MatchString(metric) && !strings.HasPrefix(metric, "infer")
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

	if n := devicesOf(s.Params); n > 0 {
		t.Devices = []int{n}
	}
	if slices.Contains(t.Pages, serving) {
		t.loads = []string{loadOf(s, impliedBy(s, measures, t.Pages))}
	}
	return t
}

// devicesOf is the number that a case states, else the product of the ways in which it is split, else 0.
func devicesOf(params result.Params) (devices int) {
	for _, name := range []string{"ranks", "gpus", "num_gpus", "world_size", "device_used"} {
		if n, err := strconv.Atoi(params[name]); err == nil && n > 0 {
			return n
		}
	}
	for _, name := range []string{"tensor_parallel", "pipeline_parallel", "data_parallel", "tp", "pp", "cp", "dp", "dp_shard", "dp_replicate", "parallel.tp", "parallel.pp", "parallel.dp"} {
		if n, err := strconv.Atoi(params[name]); err == nil && n > 0 {
			devices = max(devices, 1) * n
		}
	}
	return devices
}

var loadParams = []string{"concurrency", "rate", "request_rate", "qps"}

// impliedBy returns the parameters that a case's series leave out. A tool's default is no part of a series' name,
// but it is a point of a sweep: llama-bench starts from an empty context, and vLLM and SGLang send all requests at once.
// It goes by the parameters that their readers give, since the suite and the benchmark are the user's to name.
func impliedBy(s result.Series, measures []measure, pages []string) pairs {
	if s.Params["weights"] != "" && s.Params["gpu_layers"] != "" && s.Params["depth"] == "" {
		return pairs{{"depth", "0"}}
	}
	statesItsSettings := s.Params["backend"] != "" && hasMetric(measures, "ttft_p50", "output_throughput")
	if statesItsSettings && slices.Contains(pages, serving) && s.Params["rate"]+s.Params["request_rate"]+s.Params["qps"] == "" {
		return pairs{{"rate", "inf"}}
	}
	return nil
}

// loadOf words how hard a server was driven: by what a case states, and else by what that implies.
func loadOf(s result.Series, implied pairs) string {
	words := func(params pairs) (load []string) {
		for _, pair := range params {
			if slices.Contains(loadParams, pair[0]) {
				load = append(load, pair[0]+" "+pair[1])
			}
		}
		return load
	}
	return cmp.Or(strings.Join(words(pairsOf(s.Params)), ", "), strings.Join(words(implied), ", "))
}

// nameOf says what a run measured, with which tool or suite, and at which load.
func nameOf(suite string, t tags) string {
	var parts []string
	switch {
	case len(t.Models) == 1 || len(t.Models) == 2:
		parts = append(parts, strings.Join(t.Models, ", "))
	case len(t.Benchmarks) == 1 || len(t.Benchmarks) > 1 && suite == unnamedSuite:
		parts = append(parts, t.Benchmarks[0])
		if len(t.Benchmarks) > 1 {
			parts[0] += fmt.Sprintf(" and %d more", len(t.Benchmarks)-1)
		}
	}
	tool, _, _ := strings.Cut(suite, "-") // nccl-tests is named by nccl/all_reduce
	if parts == nil || suite != unnamedSuite && !slices.Contains(words(parts[0]), tool) {
		parts = append(parts, cmp.Or(suite, "run"))
	}
	if len(t.loads) == 1 && t.loads[0] != "" {
		parts = append(parts, t.loads[0])
	}
	return strings.Join(parts, " · ")
}

// unnamedSuite is that of a file which no particular tool wrote.
const unnamedSuite = "imported"

package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gatehouse/gate"
	"gatehouse/internal/testkit/enginetest"
	"gatehouse/warehouse/result"
)

// workshop is a folder with the ready suite files, and a warehouse of its own.
type workshop struct {
	*testing.T
	dir string
}

func newWorkshop(t *testing.T) workshop {
	enginetest.Slow(t)
	t.Helper()
	w := workshop{t, t.TempDir()}
	if err := os.CopyFS(filepath.Join(w.dir, "examples/suites"), os.DirFS("../../examples/suites")); err != nil {
		t.Fatal(err)
	}
	return w
}

func (w workshop) write(name, text string) {
	w.Helper()
	if err := os.WriteFile(filepath.Join(w.dir, name), []byte(text), 0o700); err != nil {
		w.Fatal(err)
	}
}

func (w workshop) read(name string) string {
	w.Helper()
	text, err := os.ReadFile(filepath.Join(w.dir, name))
	if err != nil {
		w.Fatal(err)
	}
	return string(text)
}

// gatehouse returns what the command printed, with its log after it if it failed.
func (w workshop) gatehouse(wantStatus int, arguments ...string) string {
	w.Helper()
	var log bytes.Buffer
	command := exec.CommandContext(w.Context(), "gatehouse", arguments...)
	command.Dir, command.Stderr = w.dir, &log
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + w.dir, "CUDA_VISIBLE_DEVICES=", "GATEHOUSE_TELEMETRY=off"}
	printed, err := command.Output()
	if _, ran := errors.AsType[*exec.ExitError](err); err != nil && !ran || command.ProcessState.ExitCode() != wantStatus {
		w.Fatalf("gatehouse %q: %v, want the status %d\n%s%s", arguments, err, wantStatus, &log, printed)
	}
	if wantStatus == 2 {
		return log.String()
	}
	return string(printed)
}

// measure runs a suite at its quick size, with the libraries installed.
func (w workshop) measure(suite string, flags ...string) measured {
	w.Helper()
	w.write("suite.yaml", suite+"\npython: "+enginetest.Python(w, "frameworks")+"\n")
	printed := w.gatehouse(0, slices.Concat([]string{"run", "--quick"}, flags, []string{"suite.yaml"})...)
	var rows []struct {
		Benchmark, Metric string
		Params            result.Params
		Outcome           result.Outcome
		Message           string
		Value             *float64
	}
	stored := w.gatehouse(0, "sql", "--format", "json", "select benchmark, params, metric, outcome, message, value from results where time = (select max(time) from runs)")
	if err := json.Unmarshal([]byte(stored), &rows); err != nil {
		w.Fatal(err, stored)
	}
	m := measured{T: w.T, printed: printed}
	for _, r := range rows {
		m.results = append(m.results, result.Result{Series: result.Series{Benchmark: r.Benchmark, Params: r.Params, Metric: r.Metric},
			Outcome: r.Outcome, Message: r.Message, Value: r.Value})
	}
	return m
}

type measured struct {
	*testing.T
	printed string
	results []result.Result
}

// find returns the one result whose series has all of these words.
func (m measured) find(words string) result.Result {
	m.Helper()
	found := slices.DeleteFunc(slices.Clone(m.results), func(r result.Result) bool {
		return slices.ContainsFunc(strings.Fields(words), func(word string) bool { return !slices.Contains(strings.Fields(r.String()), word) })
	})
	if len(found) != 1 {
		m.Fatalf("%d results match %q:\n%s", len(found), words, m.printed)
	}
	return found[0]
}

func (m measured) value(words string) float64 {
	m.Helper()
	r := m.find(words)
	if r.Value == nil {
		m.Fatalf("%s is %s: %s", r.Series, r.Outcome, r.Message)
	}
	return *r.Value
}

func (m measured) wantOutcome(words string, outcome result.Outcome, message string) {
	m.Helper()
	if r := m.find(words); r.Outcome != outcome || !strings.Contains(r.Message, message) {
		m.Errorf("%s is %s (%s), want %s (%s)", r.Series, r.Outcome, r.Message, outcome, message)
	}
}

// wantFalling takes the metric of each case in turn.
func (m measured) wantFalling(metric string, cases ...string) {
	m.Helper()
	for i := range cases[1:] {
		if before, after := m.value(metric+" "+cases[i]), m.value(metric+" "+cases[i+1]); after >= before {
			m.Errorf("%s is %g with %s, and %g with %s", metric, before, cases[i], after, cases[i+1])
		}
	}
}

func wantParts(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%.6000s", part, text)
		}
	}
}

const fewSteps = "\nwarmup: 1\niterations: 2"

// towers names the type of its checkpoint in one of them, as published configs do.
const towers = `{"model_type": "llava", "architectures": ["LlavaForConditionalGeneration"],
	"text_config": {"dtype": "bfloat16", "hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "vocab_size": 32},
	"vision_config": {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "image_size": 32}}`

func TestReadyModelsSuiteRunsEveryFamily(t *testing.T) {
	t.Parallel()
	w := newWorkshop(t)
	w.write("towers.json", towers)
	m := w.measure(strings.Replace(w.read("examples/suites/models.yaml"), "small-llama]", "small-llama, towers.json]", 1) + fewSteps + "\nimage_sizes: 32")
	m.wantOutcome("models/towers batch=2 step_time", result.OK, "")
	for _, name := range []string{"bert", "gpt", "t5", "resnet", "vit", "efficientnet", "clip", "text-to-image", "mobilenet_v3_small", "small-llama"} {
		model := "models/" + name + " "
		weights := 4 * m.value(model+"phase=load parameters")
		m.wantFalling(model+"peak_memory", "phase=training batch=8", "phase=training batch=2", "phase=inference batch=2")
		// AdamW holds two more numbers for each weight.
		if m.value(model+"peak_memory phase=inference batch=2") <= weights || m.value(model+"peak_memory phase=training batch=2") <= 3*weights {
			t.Errorf("%s needs less memory than its %g bytes of weights do", name, weights)
		}
		if min(m.value(model+"load_time"), m.value(model+"forward_latency batch=8"), m.value(model+"step_time batch=8"),
			m.value(model+"memory_exponent_batch phase=training"), m.value(model+"best_batch phase=inference")) <= 0 || m.value(model+"gc_time phase=training batch=8") < 0 {
			t.Errorf("%s has a figure that is not positive:\n%s", name, m.printed)
		}
	}
	if got := m.value("models/mobilenet_v3_small phase=load parameters"); got != 2_542_856 {
		t.Errorf("mobilenet_v3_small has %g parameters, which is not what torchvision publishes", got)
	}
	wantParts(t, m.printed, "Scaling:", "batch 2 → 8", "Best batch size:")
}

func TestModelsThatDoNotFitOrCannotBeBuiltSayWhy(t *testing.T) {
	t.Parallel()
	w := newWorkshop(t)
	w.write("future.json", `{"model_type": "future", "auto_map": {"AutoModel": "future.Model"}}`)
	w.write("giant.json", `{"model_type": "llama", "hidden_size": 4194304, "num_hidden_layers": 1}`)
	w.write("uneven.json", `{"model_type": "gpt2", "n_embd": 10, "n_head": 3}`)
	m := w.measure("builtin: models\nmodels: [gpt, future.json, giant.json, uneven.json]\nphases: inference\nbatches: [1, 4, 512]\nlengths: [16, 64]\nlimit_vram_gb: 0.01" + fewSteps)
	m.wantOutcome("models/gpt batch=512 length=64 forward_latency", result.OutOfMemory, "limit_vram_gb is 10.2 MiB")
	m.wantOutcome("models/giant batch=1 length=16 forward_latency", result.OutOfMemory, "GiB of the host's memory, which has")
	m.wantOutcome("models/uneven batch=1 length=16 forward_latency", result.Failed, "cannot build the model")
	m.wantOutcome("models/future batch=1 length=16 forward_latency", result.Failed, "has no model_type future")
	if m.value("largest_batch length=64") != 4 || m.value("memory_exponent_length batch=4") <= 0 {
		t.Error(m.printed)
	}
	wantParts(t, m.printed, "4; 512 does not", "length 16 → 64")
}

// bf16 is the default on a GPU.
func TestUsersOwnModelsRunInBfloat16(t *testing.T) {
	t.Parallel()
	w := newWorkshop(t)
	w.write("mamba.json", `{"model_type": "mamba2", "num_hidden_layers": 1, "hidden_size": 16, "num_heads": 2, "head_dim": 16, "n_groups": 1,
		"state_size": 4, "chunk_size": 8, "vocab_size": 32, "time_step_limit": [0.0, {"__float__": "Infinity"}]}`)
	const detector = "fasterrcnn_mobilenet_v3_large_320_fpn"
	m := w.measure("builtin: models\nmodels: [mamba.json, " + detector + ", resnet5, quantized_resnet18]\n" +
		"phases: inference\ntypes: bf16\nbatches: 1\nlengths: 8\nimage_sizes: 96" + fewSteps)
	m.wantOutcome("models/mamba forward_latency", result.OK, "")
	m.wantOutcome("models/"+detector+" forward_latency", result.OK, "")
	m.wantOutcome("models/resnet5 forward_latency", result.Failed, "did you mean resnet50?")
	m.wantOutcome("models/quantized_resnet18 forward_latency", result.Failed, "is not quantized: use resnet18")
}

// compilesOnce is imported as Python starts.
const compilesOnce = `import sys
if "start" in sys.orig_argv:
    import torch._dynamo
    torch._dynamo.config.error_on_recompile = True
`

func TestACompiledModelAgreesWithEagerAndHasItsCompileTime(t *testing.T) {
	t.Parallel()
	enginetest.Program(t, "g++")
	w := newWorkshop(t)
	w.write("one.json", `{"model_type": "gpt2", "n_layer": 1, "n_embd": 16, "n_head": 1, "vocab_size": 32}`)
	w.write("sitecustomize.py", compilesOnce)
	m := w.measure("builtin: models\nmodels: one.json\nphases: inference\nbatches: 2\nlengths: 8\nexecutions: compiled\n" +
		"env: {PYTHONPATH: " + w.dir + "}" + fewSteps)
	if m.value("compile_time") <= m.value("forward_latency") || m.value("peak_memory") <= 4*m.value("parameters") {
		t.Error(m.printed)
	}
}

// The worker itself holds each mode to the losses of one rank.
func TestDistributedTakesALibrarysModel(t *testing.T) {
	t.Parallel()
	m := newWorkshop(t).measure("builtin: distributed\nmodels: bert\nmodes: [ddp, fsdp2, tp]" + fewSteps)
	for _, mode := range []string{"mode=fsdp2", "mode=tp"} {
		if ratio := m.value("loss "+mode) / m.value("loss mode=ddp"); math.Abs(ratio-1) > 1e-3 {
			t.Errorf("the loss with %s is %g times that with ddp", mode, ratio)
		}
		m.wantFalling("peak_memory", "mode=ddp", mode)
	}
}

// olderCard is imported as Python starts, and makes the kernel of 4 bits refuse its work.
const olderCard = `import sys
if "start" in sys.orig_argv:
    import torch
    torch._weight_int4pack_mm_for_cpu = lambda *_: torch._check(False, lambda: "needs a newer card")
`

func TestReadyCompressionSuiteTradesQualityAndGatesIt(t *testing.T) {
	t.Parallel()
	w := newWorkshop(t)
	m := w.measure(w.read("examples/suites/compression.yaml")+fewSteps, "--commit", "aaaaaaa", "--branch", "main")
	if accuracy := m.value("accuracy method=original"); accuracy < 90 || math.Abs(m.value("accuracy bits=8")-accuracy) > 1 {
		t.Errorf("the task should be learnt, and survive 8 bits:\n%s", m.printed)
	}
	m.wantFalling("accuracy", "bits=4", "sparsity=75%", "method=distillation")
	m.wantFalling("accuracy", "sparsity=50%", "sparsity=75%", "sparsity=90%")
	m.wantFalling("model_size", "method=original", "bits=16", "bits=8", "bits=4")
	m.wantFalling("model_size", "sparsity=50%", "sparsity=75%", "sparsity=90%", "method=distillation")
	m.wantFalling("peak_memory", "method=original", "bits=16", "bits=4")
	wantParts(t, m.printed, "Quality against cost", "distilled student", "90% pruned")
	wantParts(t, w.gatehouse(0, "sql", "--format", "csv", `select count(*), max(x), arg_max(value, x) > 1.5 * arg_min(value, x)
		from curves where metric = 'accuracy' and params['method'] = 'distillation'`), "10,250,true")

	w.write("sitecustomize.py", olderCard)
	m = w.measure("builtin: compression\nmethods: quantization\nbits: [8, 4]\nlearning_rate: 5e-4\nenv: {PYTHONPATH: "+w.dir+"}"+fewSteps,
		"--commit", "bbbbbbb", "--branch", "worse")
	m.wantOutcome("accuracy bits=4", result.Failed, "needs a newer card")
	var verdict gate.Verdict
	if err := json.Unmarshal([]byte(w.gatehouse(1, "gate", "--commit", "bbbbbbb", "--branch", "worse", "--format", "json", "--html", "report.html")), &verdict); err != nil {
		t.Fatal(err)
	}
	for metric, want := range map[string]gate.Status{"accuracy": gate.Regressed, "model_size": gate.Unchanged} {
		i := slices.IndexFunc(verdict.Series, func(f gate.Finding) bool { return f.Metric == metric && f.Params["bits"] == "8" })
		if f := verdict.Series[i]; (f.Status == gate.Regressed) != (want == gate.Regressed) {
			t.Errorf("%s is %s: %s", f.Series, f.Status, f.Reason)
		}
	}
	wantParts(t, w.read("report.html"), "Quality against cost", `"label":"8 bits"`)
}

func TestReadyFrameworksSuiteComparesAllThree(t *testing.T) {
	t.Parallel()
	w := newWorkshop(t)
	ready := strings.NewReplacer("[resnet]", "[efficientnet]", "100ms", "2s").Replace(w.read("examples/suites/frameworks.yaml"))
	m := w.measure(ready + "\npythons: {tensorflow: " + enginetest.Python(t, "tensorflow") + "}")
	for _, framework := range []string{"framework=pytorch ", "framework=onnxruntime ", "framework=tensorflow "} {
		for scenario, metric := range map[string]string{"single-stream": "latency_p90", "offline": "throughput", "server": "rate"} {
			part := framework + "scenario=" + scenario + " "
			if min(m.value(part+metric), m.value(part+"speedup"), m.value(part+"queries")) <= 0 || m.value(part+"output_error") > 0.01 || m.value(part+"valid") != 0 {
				t.Errorf("%s is unsound:\n%s", part, m.printed)
			}
		}
		if m.value(framework+"early_stopping_p90") < m.value(framework+"latency") {
			t.Errorf("%s has a tail below its median:\n%s", framework, m.printed)
		}
	}
	wantParts(t, m.printed, "Head to head", "× (", " s of 600 s", "samples of 24,576", "not official MLPerf results")
}

// spoiled is imported as Python starts, and makes ONNX Runtime miscalculate by a hundredth
// a model of images, and any that answers with more than a row for each example.
const spoiled = `import sys
if "onnxruntime" in sys.orig_argv:
    import onnxruntime
    run = onnxruntime.InferenceSession.run
    onnxruntime.InferenceSession.run = lambda self, names, feed: [
        output * (1.01 if next(iter(feed.values())).ndim == 4 or output.ndim > 2 else 1) for output in run(self, names, feed)]
`

func TestAFrameworkThatDisagreesIsWrong(t *testing.T) {
	t.Parallel()
	w := newWorkshop(t)
	w.write("sitecustomize.py", spoiled)
	m := w.measure("builtin: frameworks\nmodels: [resnet, gpt]\nscenarios: offline\nbatches: 1\nmin_duration: 6ms\n" +
		"env: {PYTHONPATH: " + w.dir + "}\npythons: {tensorflow: " + enginetest.Python(t, "tensorflow") + "}")
	m.wantOutcome("frameworks/resnet framework=onnxruntime throughput", result.Wrong, "differs from PyTorch's by 1.00%")
	for _, sound := range []string{"frameworks/resnet framework=tensorflow", "frameworks/gpt framework=tensorflow", "frameworks/gpt framework=onnxruntime"} {
		m.wantOutcome(sound+" throughput", result.OK, "")
	}
}

func TestAMissingLibraryIsSkippedWithTheLineThatInstallsIt(t *testing.T) {
	t.Parallel()
	w := newWorkshop(t)
	m := w.measure("builtin: frameworks\nmodels: efficientnet\nframeworks: [pytorch, tensorflow]\nscenarios: offline\nmin_duration: 6ms")
	m.wantOutcome("framework=pytorch throughput", result.OK, "")
	m.wantOutcome("framework=tensorflow throughput", result.Skipped, "under pythons, or install it (for CI, in the suite's setup) with: "+enginetest.Python(t, "frameworks")+" -m pip install tensorflow")

	w.write("bare.yaml", "builtin: compression\npython: "+enginetest.Python(t, "tensorflow"))
	wantParts(t, w.gatehouse(2, "run", "bare.yaml"), "-m pip install torch transformers")
}

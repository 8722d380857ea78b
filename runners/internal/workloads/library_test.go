package workloads

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"gatehouse/native"
	"gatehouse/native/bench"
	"gatehouse/runners/internal/python"
	"gatehouse/warehouse/result"
)

func having(builtin string, packages ...string) Request {
	r := Request{Builtin: builtin, Quick: true, Interpreter: python.Interpreter{Executable: "py", Packages: map[string]bool{}}}
	for _, name := range packages {
		r.Interpreter.Packages[name] = true
	}
	return r
}

func TestWrongSettingsOfTheLibrarySuitesAreNamed(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{"cut.json": "{\n\"model_type\":\n}", "tokenizer.json": `{"version": 1}`, "list.json": "[]", "bert.json": `{"model_type": "bert"}`} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	models := func(names ...string) func(*Request) { return func(r *Request) { r.Models = names } }
	for want, change := range map[string]func(*Request){
		`models: did you mean "bert"?`:              models("berd"),
		"models: the path of a config.json":         models("bert-base-uncased"),
		"models: Nothing is downloaded":             models("google/t5-small"),
		"models: cut.json:3: this is not JSON":      models("cut.json"),
		"models: tokenizer.json has no model_type":  models("tokenizer.json"),
		"models: list.json has no model_type":       models("list.json"),
		"models: would be called bert":              models("bert", "bert.json"),
		"models: has one size":                      func(r *Request) { r.Models, r.Sizes = []string{"resnet50"}, []string{"tiny"} },
		"models: give a multiple of 16":             func(r *Request) { r.ImageSizes = []int{100} },
		"models: from 32 to 8192":                   func(r *Request) { r.ImageSizes = []int{16} },
		"models: image_sizes applies":               func(r *Request) { r.Models, r.ImageSizes = []string{"gpt"}, []int{64} },
		"models: uses one device":                   func(r *Request) { r.Ranks = []int{2} },
		`models: did you mean "compiled"`:           func(r *Request) { r.Executions = []string{"compile"} },
		"distributed: lengths applies":              func(r *Request) { r.Models, r.Lengths = []string{"resnet18"}, []int{8} },
		"compression: bits has 2":                   func(r *Request) { r.Bits = []int{2} },
		"compression: sparsities has 100%":          func(r *Request) { r.Sparsities = []float64{100} },
		"compression: bits applies to quantization": func(r *Request) { r.Methods, r.Bits = []string{pruning}, []int{8} },
		"compression: models does not apply":        models("bert"),
		"frameworks: needs at least 6":              func(r *Request) { r.Timing.Iterations = 5 },
		`frameworks: pythons has "tensorflo"`:       func(r *Request) { r.Pythons = map[string]string{"tensorflo": "py"} },
		"frameworks: latency_bound applies":         func(r *Request) { r.Scenarios, r.LatencyBound = []string{offline}, time.Second },
	} {
		builtin, want, _ := strings.Cut(want, ": ")
		r := having(builtin, Optional...)
		r.Dir = dir
		change(&r)
		err := r.Validate()
		if err == nil {
			_, err = r.Plan(nil)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %q", builtin, err, want)
		}
	}
}

func TestAConfigIsReadAsPeopleSaveIt(t *testing.T) {
	r := having("models", Optional...)
	r.Dir, r.Phases, r.Batches = t.TempDir(), []string{inference}, []int{1}
	const clean = "{\n\"model_type\": \"mamba2\", \"time_step_limit\": [0.0, Infinity]}"
	if err := errors.Join(os.Mkdir(filepath.Join(r.Dir, "ours"), 0o700),
		os.WriteFile(filepath.Join(r.Dir, "ours/config.json"), []byte("\ufeff"+strings.ReplaceAll(clean, "\n", "\r\n")), 0o600)); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{"ours/config.json", "./ours", "ours/", filepath.Join(r.Dir, "ours")} {
		r.Models = []string{path}
		plan, err := r.Plan(nil)
		if err != nil || plan.Cases[0].Benchmark != "models/ours" || plan.Cases[0].Settings.(map[string]any)["recipe"].(recipe).Config != clean {
			t.Errorf("%s: got %+v and %v", path, plan.Cases, err)
		}
	}
}

func TestOnlyTheModelsOfAMissingLibraryAreSkipped(t *testing.T) {
	plan, err := having("models", torchvision).Plan(nil)
	if err != nil || len(plan.Cases) != 5*len(families) {
		t.Fatalf("got %d cases and %v", len(plan.Cases), err)
	}
	for _, c := range plan.Cases {
		runs := slices.Contains([]string{"models/resnet", "models/vit", "models/efficientnet"}, c.Benchmark)
		if runs != (c.Skip == "") || !runs && !strings.HasSuffix(c.Skip, "py -m pip install transformers") {
			t.Errorf("%s: skipped with %q", c, c.Skip)
		}
	}
	if _, err := having("models").Plan(nil); !errors.Is(err, native.ErrNoEngine) || !strings.HasSuffix(err.Error(), "install transformers torchvision") {
		t.Errorf("with neither library: got %v", err)
	}
}

func TestOnlySteadyMetricsAreJudged(t *testing.T) {
	for builtin, want := range map[string]string{"models": "forward_latency load_time peak_memory step_time",
		"compression": "accuracy forward_latency model_size peak_memory", "frameworks": "latency service_time throughput"} {
		r := having(builtin, Optional...)
		r.Executions = []string{eager, compiled}
		plan, err := r.Plan(nil)
		var judged []string
		for _, c := range plan.Cases {
			for _, metric := range c.Metrics {
				if metric.Restates == "" {
					judged = append(judged, metric.Name)
				}
			}
		}
		slices.Sort(judged)
		if err != nil || strings.Join(slices.Compact(judged), " ") != want {
			t.Errorf("%s judges %v (%v), want %s", builtin, bench.Chosen(judged), err, want)
		}
	}
}

func TestMeasuringOneFrameworkAgainKeepsTheOthers(t *testing.T) {
	plan, err := having("frameworks", Optional...).Plan([]result.Series{{Benchmark: "frameworks/resnet", Metric: "throughput", Params: result.Params{
		"framework": "tensorflow", "scenario": offline, "batch": "4", "device": cpu, "image_size": "32", "rev": revision, "size": "tiny", "sweep": "quick", "threads": "1"}}})
	if err != nil || len(plan.Cases) != 1 || len(plan.Cases[0].Settings.(map[string]any)["frameworks"].([]string)) != 3 {
		t.Errorf("got %+v and %v", plan.Cases, err)
	}
}

func TestOneLineInstallsAFrameworkAndWhatCarriesTheModelThere(t *testing.T) {
	r := having("frameworks", torchvision)
	r.Peers = map[string]Peer{"onnxruntime": {Lack: "py -m pip install onnxruntime"}}
	for framework, want := range map[string]string{"onnxruntime": "install onnxruntime && py -m pip install onnx", "tensorflow": "with: py -m pip install onnx"} {
		if got := r.lackOf(framework); !strings.HasSuffix(got, want) {
			t.Errorf("%s: got %q, want it to end in %q", framework, got, want)
		}
	}
}

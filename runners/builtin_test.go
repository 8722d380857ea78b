package runners_test

import (
	"errors"
	"math"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gatehouse/runners"
	"gatehouse/warehouse/result"
)

// wantRate checks that each sample of rate is work over the same sample of time.
func wantRate(t *testing.T, rate, time result.Result, work float64) {
	t.Helper()
	if rate.Restates != time.Metric || rate.Better != result.Higher || time.Better != result.Lower || len(rate.Samples) != len(time.Samples) {
		t.Fatalf("%s does not restate %s", rate.Series, time.Series)
	}
	for i, seconds := range time.Samples {
		if got := rate.Samples[i] * seconds; math.Abs(got/work-1) > 1e-9 {
			t.Fatalf("%s counts %g of work, want %g", rate.Series, got, work)
		}
	}
}

func TestOperatorsAndMeasuringAgain(t *testing.T) {
	suite := runners.Suite{Name: "canary", Builtin: "operators", Quick: true}
	run := measure(t, suite, runners.Options{})
	wantAllOK(t, run, 6)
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

func TestTraining(t *testing.T) {
	suite := runners.Suite{Builtin: "training", Device: "cpu", Quick: true}
	run := measure(t, suite, runners.Options{})
	wantAllOK(t, run, 4)
	wantRate(t, find(t, run, "throughput"), find(t, run, "step_time"), 4*64)
	if run.Environment["pytorch"] == "" {
		t.Errorf("the environment %v lacks PyTorch's version", run.Environment)
	}

	// A guess among 256 tokens costs ln 256; no model can do better than ln 4.
	loss := find(t, run, "loss")
	if first := loss.Curve.Y[0]; first < math.Log(256) || *loss.Value < math.Log(4) || *loss.Value > first/2 {
		t.Errorf("the loss went from %g to %g", first, *loss.Value)
	}
	// Each of the model's 470,784 parameters has a gradient and two moments.
	if peak, least := *find(t, run, "peak_memory").Value, 470_784.0*4*4; peak < least || peak > 4*least {
		t.Errorf("peak memory is %g bytes, want somewhat over %g", peak, least)
	}

	again := measure(t, suite, runners.Options{})
	if first, second := *find(t, run, "peak_memory").Value, *find(t, again, "peak_memory").Value; first != second {
		t.Errorf("peak memory was %g, then %g", first, second)
	}
	if first, second := *loss.Value, *find(t, again, "loss").Value; math.Abs(first/second-1) > 1e-3 {
		t.Errorf("the loss was %g, then %g", first, second)
	}
}

func TestInference(t *testing.T) {
	run := measure(t, runners.Suite{Builtin: "inference", Device: "cpu", Quick: true}, runners.Options{})
	wantAllOK(t, run, 3)
	wantRate(t, find(t, run, "throughput"), find(t, run, "time_per_token"), 2)
	if first := find(t, run, "time_to_first_token"); len(first.Samples) < 30 || first.Params["threads"] != "1" {
		t.Errorf("%s has %d samples", first.Series, len(first.Samples))
	}
}

func TestBadSettings(t *testing.T) {
	for want, suite := range map[string]runners.Suite{
		"nothing to run":           {Name: "a"},
		"both builtin and command": {Builtin: "training", Command: "true"},
		"no name":                  {Command: "true"},
		"use one of operators":     {Builtin: "serving", Setup: "true"},
		"use cpu, cuda or cuda:N":  {Builtin: "training", Device: "gpu"},
		"apply to collectives":     {Builtin: "training", Group: runners.Group{Ranks: []int{2}}},
		"apply to built-in suites": {Name: "a", Command: "true", Device: "cpu"},
		"applies to a command":     {Builtin: "operators", Output: "a.csv"},
		"not a valid glob":         {Name: "a", Command: "true", Output: "["},
		"positive duration":        {Builtin: "operators", Timeout: -1},
		`entry "A=B"`:              {Builtin: "operators", Env: map[string]string{"A=B": "c"}},
	} {
		t.Run(want, func(t *testing.T) {
			wantError(t, runners.Check(t.Context(), suite, runners.Options{}), want)
			_, err := runners.Measure(t.Context(), suite, runners.Options{})
			wantError(t, err, want)
		})
	}
}

func TestMissingEngines(t *testing.T) {
	bare := map[string]string{"PATH": t.TempDir()}
	for want, suite := range map[string]runners.Suite{
		"conda install -c conda-forge pytorch": {Builtin: "training", Env: bare},
		"conda install -c conda-forge mpich":   {Builtin: "collectives", Device: "cpu", Env: bare},
		"there is no interpreter":              {Builtin: "inference", Python: "absent/bin/python"},
		"device is cuda:99":                    {Builtin: "inference", Device: "cuda:99"},
	} {
		t.Run(want, func(t *testing.T) {
			if suite.Device == "cuda:99" && runners.Check(t.Context(), runners.Suite{Builtin: "inference"}, runners.Options{}) != nil {
				t.Skip("there is no PyTorch")
			}
			err := runners.Check(t.Context(), suite, runners.Options{})
			wantError(t, err, want)
			if !errors.Is(err, runners.ErrNoEngine) {
				t.Errorf("%v is not ErrNoEngine", err)
			}

			suite.Setup = "true"
			if err := runners.Check(t.Context(), suite, runners.Options{}); err != nil {
				t.Errorf("setup may yet install the engine, but: %v", err)
			}
			if _, err := runners.Measure(t.Context(), suite, runners.Options{}); !errors.Is(err, runners.ErrNoEngine) {
				t.Errorf("after a setup that installed nothing, got %v", err)
			}
		})
	}
}

func TestEngineComesFromTheNamedPython(t *testing.T) {
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip(err)
	}
	dir := t.TempDir()
	suite := runners.Suite{Builtin: "training", Setup: "python3 -m venv --without-pip venv", Python: "venv/bin/python"}
	_, err := runners.Measure(t.Context(), suite, runners.Options{Dir: dir})
	wantError(t, err, filepath.Join(dir, suite.Python)+" -m pip install torch")
}

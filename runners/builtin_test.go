package runners_test

import (
	"errors"
	"math"
	"os/exec"
	"path/filepath"
	"testing"

	"gatehouse/internal/testkit/enginetest"
	"gatehouse/native"
	"gatehouse/runners"
	"gatehouse/warehouse/result"
)

// wantRate checks that each sample of rate is work over the same sample of time.
func wantRate(t *testing.T, rate, time result.Result, work float64) {
	t.Helper()
	if rate.Restates != time.Metric || rate.Better != result.Higher || time.Better != result.Lower || len(rate.Samples) != len(time.Samples) {
		t.Fatalf("%s does not restate %s", rate.Series, time.Series)
	}
	if got := *rate.Value * *time.Value; math.Abs(got/work-1) > 1e-9 {
		t.Fatalf("the value of %s counts %g of work, want %g", rate.Series, got, work)
	}
	for i, seconds := range time.Samples {
		if got := rate.Samples[i] * seconds; math.Abs(got/work-1) > 1e-9 {
			t.Fatalf("%s counts %g of work, want %g", rate.Series, got, work)
		}
	}
}

func TestBadSettings(t *testing.T) {
	for want, suite := range map[string]runners.Suite{
		"nothing to run":           {Name: "a"},
		"both builtin and command": {Builtin: "training", Command: "true"},
		"no name":                  {Command: "true"},
		"distributed":              {Builtin: "nothing", Setup: "true"},
		"use cpu, cuda or cuda:N":  {Builtin: "training", Device: "gpu"},
		"apply to collectives":     {Builtin: "training", Group: native.Group{Ranks: []int{2}}},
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
	enginetest.Slow(t)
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
	enginetest.Slow(t)
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip(err)
	}
	dir := t.TempDir()
	suite := runners.Suite{Builtin: "training", Setup: "python3 -m venv --without-pip venv", Python: "venv/bin/python"}
	_, err := runners.Measure(t.Context(), suite, runners.Options{Dir: dir})
	wantError(t, err, "in the suite's setup", filepath.Join(dir, suite.Python)+" -m pip install torch")
}

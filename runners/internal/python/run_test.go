package python

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"gatehouse/internal/testkit/enginetest"
	"gatehouse/native/bench"
	"gatehouse/runners/internal/process"
	"gatehouse/warehouse/result"
)

// steps has a function for each way that a case can go. The sound one notes its process.
const steps = `
import os, time
def sound(): open("ids", "a").write(f"{os.getpid()} "); return lambda: None
def crash(): os._exit(3)
def hang(): time.sleep(600)
`

func measurementOf(t *testing.T, functions ...string) *Measurement {
	t.Helper()
	s := &Measurement{
		Plan:   Plan{Interpreter: enginetest.Program(t, "python3"), Device: "cpu", Schedule: bench.Schedule{Min: 1, Max: 1, Limit: time.Minute}},
		Job:    process.Job{Dir: t.TempDir(), Env: os.Environ(), Timeout: time.Minute},
		OnStep: func(Case, TrainingStep) {}, OnResults: func(Case, []result.Result, int) {},
	}
	if err := os.WriteFile(filepath.Join(s.Job.Dir, "steps.py"), []byte(steps), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, name := range functions {
		s.Plan.Cases = append(s.Plan.Cases, Case{Benchmark: name, Metrics: []Metric{{Name: "step_time"}}, Suite: "function",
			Settings: map[string]any{"function": "steps:" + name, "params": nil, "quick": false}})
	}
	return s
}

func outcomes(run result.Run) (list []result.Outcome) {
	for _, r := range run.Results {
		list = append(list, r.Outcome)
	}
	return list
}

func TestCasesShareAProcessUntilOneCrashesOrLeaks(t *testing.T) {
	s := measurementOf(t, "sound", "sound", "crash", "sound", "sound")
	s.Plan.Cases[3].LeaksMemory = true
	run, end, err := s.Run(t.Context())
	if want := []result.Outcome{result.OK, result.OK, result.Failed, result.OK, result.OK}; err != nil || !slices.Equal(outcomes(run), want) || end.Outcome != result.Failed {
		t.Fatalf("got %v, %s and %v", run.Results, end, err)
	}
	text, _ := os.ReadFile(filepath.Join(s.Job.Dir, "ids"))
	if ids := strings.Fields(string(text)); ids[0] != ids[1] || len(slices.Compact(ids)) != 3 {
		t.Errorf("the cases ran in the processes %s", text)
	}
}

func TestCancellingKeepsTheFinishedCases(t *testing.T) {
	s := measurementOf(t, "sound", "hang", "sound")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	s.OnResults = func(Case, []result.Result, int) { cancel() }
	if run, _, err := s.Run(ctx); !errors.Is(err, context.Canceled) || !slices.Equal(outcomes(run), []result.Outcome{result.OK}) {
		t.Errorf("got %v and %v", run.Results, err)
	}
}

package runners_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"gatehouse/internal/display"
	"gatehouse/internal/testkit/enginetest"
	"gatehouse/native"
	"gatehouse/native/bench"
	"gatehouse/runners"
	"gatehouse/warehouse/result"
)

// ownStep is a suite of the function "step" in a new checkout.
func ownStep(t *testing.T, source string) (runners.Suite, runners.Options) {
	t.Helper()
	enginetest.Program(t, "python3")
	dir := t.TempDir()
	write(t, dir, "mine.py", source)
	suite := runners.Suite{Name: "mine", Function: "mine:step", Device: "cpu"}
	suite.Choices.Timing = bench.Timing{Warmup: 2, Iterations: 5}
	return suite, runners.Options{Dir: dir}
}

func TestAFunctionIsSetUpOnceAndTimedStepByStep(t *testing.T) {
	const common = `
import time
def set_up():
    with open("setups", "a") as log:
        log.write("once\n")
    return iter(range(100, 0, -1))
def work(losses):
    time.sleep(0.002)
    return {"loss": next(losses), "tokens": 64, "anything": "else"}
`
	for style, source := range map[string]string{
		"the step":         "losses = set_up()\ndef step(): return work(losses)",
		"returns the step": "def step():\n    losses = set_up()\n    return lambda: work(losses)",
		"yields each step": "def step():\n    losses = set_up()\n    while True: yield work(losses)",
	} {
		t.Run(style, func(t *testing.T) {
			suite, options := ownStep(t, common+source)
			run := measure(t, suite, options)
			wantAllOK(t, run, 5)
			times, rate, loss := find(t, run, "step_time"), find(t, run, "throughput"), find(t, run, "loss")
			if len(times.Samples) != 5 || len(times.Warmup) != 2 || slices.Min(times.Samples) < 0.002 {
				t.Errorf("got %v after %v, want 5 samples of at least the sleep after 2", times.Samples, times.Warmup)
			}
			if rate.Unit != "tokens/s" || times.Restates != "throughput" || rate.Samples[0] != 64/times.Samples[0] {
				t.Errorf("the throughput is %+v", rate)
			}
			if want := []float64{100, 99, 98, 97, 96, 95, 94, 93}; !slices.Equal(loss.Curve.Y, want) || loss.Better != "" || loss.Restates == "" {
				t.Errorf("the loss is %+v, want the curve %v and no direction", loss, want)
			}
			if got := read(t, options.Dir, "setups"); got != "once\n" {
				t.Errorf("it was set up %q", got)
			}
			steps := slices.DeleteFunc(run.Telemetry, func(r result.Reading) bool { return r.Source != "rank0" })
			if len(steps) != 5 || steps[4].Value != times.Samples[4] || steps[0].Seconds < times.Span.From || steps[4].Seconds != times.Span.To {
				t.Errorf("the readings %v are not the samples within %v", steps, times.Span)
			}
		})
	}
}

func TestAFunctionIsGivenTheArgumentsThatItNames(t *testing.T) {
	suite, options := ownStep(t, "")
	if err := os.Mkdir(filepath.Join(options.Dir, "my src"), 0o700); err != nil {
		t.Fatal(err)
	}
	write(t, options.Dir, "my src/train.py", `
from __future__ import annotations
def step(device, quick, batch, rate: float, name: str, fused: bool | None, label="", depth=3):
    open("given", "w").write(repr([device, quick, batch, rate, name, fused, label, depth]))
`)
	suite.Function, suite.Quick = "my src/train.py:step", true
	suite.Params = map[string]string{"batch": "8", "rate": "1", "name": "007", "fused": "off", "label": "1.10", "variant": "unused"}
	run := measure(t, suite, options)
	wantAllOK(t, run, 3)
	wantText(t, read(t, options.Dir, "given"), `['cpu', True, 8, 1.0, '007', False, '1.10', 3]`)
	wantText(t, run.Results[0].String(), "mine device=cpu sweep=quick step_time")
}

func TestAFunctionsPeakMemoryIsThatOfItsSteps(t *testing.T) {
	suite, options := ownStep(t, "def step(): b'x' * (100 << 20)")
	if peak := *find(t, measure(t, suite, options), "peak_memory").Value; peak < 100<<20 || peak > 160<<20 {
		t.Errorf("got %s for a step that holds 100 MiB", display.Value(peak, "B"))
	}
	suite.Choices.LimitVRAMGB = 0.0625
	if got := find(t, measure(t, suite, options), "step_time"); got.Outcome != result.OutOfMemory {
		t.Errorf("under a limit of 64 MiB it is %s: %s", got.Outcome, got.Message)
	}
}

func TestAFunctionThatGoesWrongIsARecordedResult(t *testing.T) {
	for _, test := range []struct {
		source  string
		outcome result.Outcome
		message string
	}{
		{"import not_installed", result.Failed, "ModuleNotFoundError at mine.py:1: No module named 'not_installed'"},
		{"def step(:", result.Failed, "SyntaxError"},
		{"def step():\n    1 / 0", result.Failed, "ZeroDivisionError at mine.py:2"},
		{"def step(): raise SystemExit(0)", result.Failed, "SystemExit"},
		{"import os\ndef step(): os._exit(0)", result.Failed, "exited with status 0"},
		{"import os\ndef step(): os.kill(os.getpid(), 11)", result.Failed, "was ended by signal 11"},
		{"def step(): yield from range(3)", result.Failed, "ended after 3 steps, and up to 8 are needed"},
		{"async def step(): pass", result.Failed, "its work has not been done"},
		{"def step(): return {'tokens': 'many'}", result.Failed, "gave 'many' as its tokens"},
		{"def step(): bytearray(1 << 60)", result.OutOfMemory, "MemoryError at mine.py:1"},
		{"def step(): return float('nan')", result.Wrong, "the loss is nan at step 1"},
	} {
		t.Run(test.message, func(t *testing.T) {
			suite, options := ownStep(t, test.source)
			run := measure(t, suite, options)
			got := find(t, run, "step_time")
			if got.Outcome != test.outcome {
				t.Errorf("it is %s, want %s", got.Outcome, test.outcome)
			}
			wantText(t, got.Message, test.message)
			if last := run.Results[len(run.Results)-1]; (last.Metric == result.SuiteMetric) != (test.outcome == result.Failed) {
				t.Errorf("only a crash counts against the suite: %v", summary(run))
			}
		})
	}
}

func TestAFunctionThatCannotBeCalledIsAnErrorAndNoRun(t *testing.T) {
	for function, message := range map[string]string{
		"mien.py:stop": `did you mean "mine.py"?`,
		"mien:stop":    "there is no module mien",
		"mine:step":    "mine has no step: did you mean stop?",
		"mine:size":    "mine:size is of type int, not a function",
		"mine:stop":    "needs the argument batch",
	} {
		suite, options := ownStep(t, "size = 3\ndef stop(batch): pass")
		suite.Function = function
		run, err := runners.Measure(t.Context(), suite, options)
		if wantError(t, err, message); len(run.Results) > 0 {
			t.Errorf("%s gave %v", function, summary(run))
		}
	}
}

func TestAFunctionWhoseFirstCallIsLongIsAdvisedOnce(t *testing.T) {
	// The function moves the worker's limits, so that the test need not wait for them.
	const start = "import sys, threading\nworker = sys.modules['gatehouse_worker.suites.function']\n"
	for source, want := range map[string]int{
		"def step(): pass": 0,
		"worker.LONG_STEP_SECONDS = 0\ndef step(): pass":                1,
		"worker.LONG_STEP_SECONDS = 0\ndef step(): return lambda: None": 0,
		"worker.LONG_STEP_SECONDS = worker.LONG_CALL_SECONDS = 0\ndef step(): [t.join() for t in threading.enumerate() if isinstance(t, threading.Timer)]": 1,
	} {
		suite, options := ownStep(t, start+source)
		var log strings.Builder
		options.Log = &log
		measure(t, suite, options)
		if got := strings.Count(log.String(), `"script:" takes a whole script`); got != want {
			t.Errorf("%s\nwas advised %d times, want %d:\n%s", source, got, want, &log)
		}
	}
}

const hangingStep = `
import os, subprocess, sys, time
def step():
    yield open("folder", "w").write(os.path.dirname(sys.argv[0]))
    child = subprocess.Popen(["sleep", "600"])
    with open("ids", "w") as ids:
        ids.write(f"{os.getpid()} {child.pid}")
    time.sleep(600)
`

func TestAHungFunctionTimesOutAtItsLineAndLeavesNothing(t *testing.T) {
	suite, options := ownStep(t, hangingStep)
	suite.Group.RankTimeout = 4 * time.Second
	got := find(t, measure(t, suite, options), "step_time")
	if got.Outcome != result.TimedOut {
		t.Errorf("it is %s", got.Outcome)
	}
	wantText(t, got.Message, "it was in step 2, at mine.py:8")
	wantGone(t, strings.Fields(read(t, options.Dir, "ids")))
	if _, err := os.Stat(read(t, options.Dir, "folder")); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the worker's folder was left behind: %v", err)
	}
}

func TestCancellingAFunctionLeavesOutWhatIsUnfinished(t *testing.T) {
	suite, options := ownStep(t, hangingStep)
	ctx, cancel := context.WithCancel(t.Context())
	var run result.Run
	ended := make(chan error)
	go func() {
		var err error
		run, err = runners.Measure(ctx, suite, options)
		ended <- err
	}()
	eventually(t, "the step has begun", func() bool {
		ids, _ := os.ReadFile(filepath.Join(options.Dir, "ids"))
		return len(ids) > 0
	})
	cancel()
	if err := <-ended; !errors.Is(err, context.Canceled) || slices.ContainsFunc(run.Results, func(r result.Result) bool { return r.Metric != result.SuiteMetric }) {
		t.Errorf("got %v and %v", summary(run), err)
	}
	wantGone(t, strings.Fields(read(t, options.Dir, "ids")))
}

func TestARankThatHangsInAFunctionIsNamed(t *testing.T) {
	suite, options := ownStep(t, `
import time, torch, torch.distributed as dist
dist.init_process_group("gloo")
@torch.inference_mode()
def step(rank):
    for number in range(1, 100):
        if rank == 1 and number == 3:
            time.sleep(600)
        yield torch.ones(())
`)
	suite.Group = native.Group{Ranks: []int{2}, RankTimeout: 4 * time.Second}
	wantText(t, find(t, measure(t, suite, options), "step_time").Message, "rank 1 was in step 3, at mine.py:8")
}

func TestAMissingInterpreterIsAMissingEngine(t *testing.T) {
	err := runners.Check(t.Context(), runners.Suite{Name: "mine", Function: "mine:step", Python: "no-such-python"}, runners.Options{})
	if !errors.Is(err, runners.ErrNoEngine) {
		t.Errorf("got %v", err)
	}
	wantError(t, err, "no-such-python", `name an interpreter with "python:"`)
}

// Package runners measures suites and returns what they found as Runs.
//
// A suite is built in, or a team's own command. Either way it runs in other
// processes, so that a crash, a hang or a lack of memory is a recorded result
// and not the end of the caller. The worker for a built-in suite is the calling
// program started again; importing this package is all that it needs.
package runners

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"runtime"
	"slices"
	"time"

	"gatehouse/internal/native"
	"gatehouse/internal/spelling"
	"gatehouse/runners/internal/host"
	"gatehouse/runners/internal/process"
	"gatehouse/runners/internal/worker"
	"gatehouse/warehouse/formats"
	"gatehouse/warehouse/result"
)

func init() {
	process.Hijack()
	worker.Hijack()
}

// Suite says what to measure. Exactly one of Builtin, Command and Function is set.
type Suite struct {
	Name    string // the run's Suite
	Builtin string // one of Builtins; empty for a command

	Command string          // a shell command that measures and reports
	Setup   string          // a shell command that runs first, such as a build
	Output  string          // a glob of the files that Command writes; empty: its standard output
	Formats formats.Options // how to read that, where it is in no known format

	Function string // "module:name" of a Python function that does one step

	Python   string // the interpreter whose environment supplies PyTorch and, if it has it, MPI
	Device   string // "cpu", "cuda" or "cuda:N"; empty: the first GPU if the engine can use it, else the CPU
	Choices  Choices
	Group    Group    // of collectives
	Workload Workload // of the suites that run in Python
	Serving  Serving  // of the serving suite

	// Params are one cell of a grid. The suite's processes see each as MATRIX_NAME.
	Params map[string]string
	// P2P switches NCCL's peer-to-peer transfers on or off; nil: as the environment has it.
	P2P *bool

	Env     map[string]string
	Timeout time.Duration // of the measurement alone; 0: an hour, or ten minutes if Quick
	Quick   bool
}

type (
	// Choices narrow or widen a built-in suite's grid of cases.
	Choices = native.Choices
	// Timing says how long each case of a built-in suite is sampled.
	Timing = native.Timing
	// Group holds the settings of the collectives suite.
	Group = native.Group
)

// Options say where and how to measure a suite this time.
type Options struct {
	Dir       string          // the checkout being measured
	Only      []result.Series // measure just these again; nil: all
	SkipSetup bool            // Setup already ran in Dir
	Log       io.Writer       // progress lines and children's chatter; nil: discard
	Withhold  []string        // variables that the suite does not inherit; its Env may still set them
	Telemetry Telemetry
	Live      *Live // receives a training run's progress; nil: none
}

// ErrNoEngine is wrapped in an error that says what a suite lacks on this
// machine, and how to install it.
var ErrNoEngine = native.ErrNoEngine

// Builtins lists the built-in suites.
func Builtins() []string { return slices.Concat(Defaults(), pythonSuites, []string{servingSuite}) }

// Defaults lists the built-in suites that are measured when none is named.
func Defaults() []string { return native.Suites() }

// Machine describes this machine's hardware. It lists the GPUs that
// CUDA_VISIBLE_DEVICES leaves visible.
func Machine() result.Testbed {
	return result.Testbed{Devices: host.GPUs().Visible(os.Environ()), CPU: host.CPU(), Cores: runtime.NumCPU()}
}

// Validate returns the first setting that is wrong on any machine.
func Validate(s Suite, o Options) error {
	t, err := newTask(s, o)
	return t.blame(err)
}

// Check reports whether the suite's settings are valid and its engine is there.
// It measures and compiles nothing. It does not look for an engine that a Setup
// yet to run may install.
func Check(ctx context.Context, s Suite, o Options) error {
	t, err := newTask(s, o)
	if err == nil {
		err = t.checkLinks()
	}
	if err == nil && !t.needsSetup() {
		err = t.engine().check(ctx)
	}
	return t.blame(err)
}

// Measure runs a suite. The caller adds the commit, branch and role.
//
// A suite that crashes, hangs or exits non-zero is no error: the run keeps what
// finished and gains a failed result.SuiteMetric. Errors are bad settings, a missing
// engine, a failed Setup, and a command that succeeds without readable output.
// If ctx is cancelled, what finished is returned beside the error. The run has
// no results if the suite yields none of the series in Options.Only.
func Measure(ctx context.Context, s Suite, o Options) (result.Run, error) {
	t, err := newTask(s, o)
	if err != nil {
		return result.Run{}, t.blame(err)
	}
	run, err := t.measure(ctx)
	return run, t.blame(err)
}

// measurement is a suite that is ready to start.
type measurement func(context.Context) (result.Run, process.Ending, error)

func (t task) prepare(ctx context.Context) (measurement, error) {
	if err := t.checkLinks(); err != nil {
		return nil, err
	}
	if t.needsSetup() {
		if err := t.setUp(ctx); err != nil {
			return nil, err
		}
	}
	return t.engine().prepare(ctx)
}

func (t task) measure(ctx context.Context) (result.Run, error) {
	perform, err := t.prepare(ctx)
	if err != nil {
		return result.Run{}, err
	}
	t.logf("measuring")
	found, ending, interruption := t.watched(ctx, perform)
	if interruption != nil && (ctx.Err() == nil || ending.Outcome == "") {
		return result.Run{}, interruption
	}

	run := result.Run{
		Suite:       t.Name,
		Testbed:     Machine().Name(),
		Time:        found.Time,
		Devices:     host.GPUs().Visible(t.environment),
		Environment: host.Versions(),
		Results:     keepWanted(found.Results, t.Only),
		Telemetry:   found.Telemetry,
		Conditions:  found.Conditions,
	}
	run.Host, _ = os.Hostname()
	maps.Copy(run.Environment, found.Environment)
	if ending.Outcome != result.OK {
		t.logf("%s", ending.Reason)
		run.Results = append(run.Results, result.Result{
			Series:  result.Series{Benchmark: t.Name, Metric: result.SuiteMetric},
			Outcome: ending.Outcome,
			Message: "the suite " + ending.String(),
		})
	}
	for i := range run.Results {
		run.Results[i].Normalize()
	}
	if len(run.Results) > 0 || t.Only == nil {
		if err := run.Check(); err != nil {
			return result.Run{}, errors.Join(interruption, fmt.Errorf("its results cannot be used: %w", err))
		}
	}
	t.logf("%s in %.1f s", spelling.Count(len(run.Results), "result", "results"), time.Since(run.Time).Seconds())
	return run, interruption
}

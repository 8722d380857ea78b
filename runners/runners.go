// Package runners measures suites and returns what they found as Runs.
//
// A suite is built in, or a team's own command, script or function. It runs in
// other processes, so that a crash, a hang or a lack of memory is a recorded result
// and not the end of the caller. The worker for a built-in suite is the calling
// program started again; importing this package is all that it needs.
package runners

import (
	"context"
	"io"
	"os"
	"runtime"
	"slices"

	"gatehouse/native"
	"gatehouse/native/bench"
	"gatehouse/runners/host"
	"gatehouse/runners/internal/nativeworker"
	"gatehouse/runners/internal/process"
	"gatehouse/warehouse/result"
)

func init() {
	process.CleanUpIfRequested()
	nativeworker.RunIfRequested()
}

// Options say where and how to measure a suite this time.
type Options struct {
	Dir       string          // the checkout being measured
	Workspace string          // the user's own checkout, where Dir is a copy of it at another commit
	Only      []result.Series // measure just these again; nil: all
	// EvenSteps says that an earlier run had them, so that a pair need not cover all the steps: see HasEvenSteps.
	EvenSteps bool
	SkipSetup bool      // Setup already ran in Dir
	Log       io.Writer // progress lines and children's chatter; nil: discard
	// Version tells this checkout from the user's own in the progress lines, such as by its commit.
	Version string
	// Warned holds the warnings on a command's output that Log has had, so that a job gives each once. It may be nil.
	Warned map[string]bool
	// IsNew reports whether a run has series with no history, which is when Log is told how a table was read. It may be nil.
	IsNew     func(result.Run) bool
	Withhold  []string // variables that the suite does not inherit; its Env may still set them
	Telemetry Telemetry
	Live      *Live // receives a training run's progress; nil: none

	recording *bench.Recording // set by Profile
}

// ErrNoEngine is wrapped in an error that says what a suite lacks on this
// machine, and how to install it.
var ErrNoEngine = native.ErrNoEngine

// Builtins lists the built-in suites.
func Builtins() []string { return slices.Concat(native.Suites(), pythonSuites, []string{servingSuite}) }

// Machine describes this machine's hardware. It lists the models of the GPUs that
// CUDA_VISIBLE_DEVICES leaves visible.
func Machine() result.Testbed {
	return result.Testbed{Devices: host.GPUs().Models(os.Environ()), CPU: host.CPU(), Cores: runtime.NumCPU()}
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
		t.Python = t.orInWorkspace(t.Python)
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

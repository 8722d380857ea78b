// Package native holds the built-in suites, and with them all of gatehouse's
// cgo, C and C++. It links no CUDA, NCCL, MPI or PyTorch: engines are found on
// the runner and opened at run time.
//
// A suite is measured in two steps. [Prepare] finds the engine and compiles
// what it needs, without loading it. [Run] loads it and measures, and so can
// crash, hang or use up memory: call it in a process that exists for that
// purpose, started as the [Plan] says. Package runners does all of this.
package native

import (
	"runtime"

	"gatehouse/internal/native/bench"
	"gatehouse/internal/native/engine"
)

type (
	// Case is one benchmark with one choice of parameters, and its metrics.
	Case = bench.Case
	// Metric is one figure that a Case yields.
	Metric = bench.Metric
	// Values is what was measured for one metric of a Case.
	Values = bench.Values
	// Recorder is told which cases to expect, and then of each as it ends.
	Recorder = bench.Recorder
	// Choices narrow or widen a suite's grid of cases.
	Choices = bench.Choices
	// Timing says how long each case is sampled.
	Timing = bench.Timing
)

var (
	// ErrNoEngine is wrapped in an error that says what to install.
	ErrNoEngine = engine.ErrMissing
	// ErrWrong is wrapped when a benchmark's output did not pass its check.
	ErrWrong = bench.ErrWrong
	// ErrOutOfMemory is wrapped when an allocation was refused.
	ErrOutOfMemory = bench.ErrOutOfMemory
	// ErrSkipped is wrapped when a case cannot apply to this device or library.
	ErrSkipped = bench.ErrSkipped
)

// Worker places one process among those that carry out a Plan together. Only
// the collectives use it.
type Worker struct {
	Index, Count int
	OnHost       int // its index among the workers on its host

	// Share returns the bytes that worker 0 passed to it.
	Share func([]byte) ([]byte, error)
	// Advance is called equally often by every worker, with what it does next. When
	// they hang, the one that has called it least is the cause. It must be fast.
	Advance func(doing string)
}

// Run measures a prepared suite in this process. A benchmark that fails goes
// to the recorder; an error means that the suite could not go on.
func Run(plan Plan, worker Worker, recorder Recorder) error {
	// CUDA's current device, MPI and PyTorch's modes all belong to a thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	if plan.Suite == collectivesSuite {
		return runCollectives(plan, worker, recorder)
	}
	return runModels(plan, recorder)
}

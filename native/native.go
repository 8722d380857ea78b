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

	"gatehouse/native/bench"
	"gatehouse/native/engine"
)

// ErrNoEngine is wrapped in an error that says what to install.
var ErrNoEngine = engine.ErrNoEngine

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
func Run(plan Plan, worker Worker, recorder bench.Recorder) error {
	// CUDA's current device, MPI and PyTorch's modes all belong to a thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	if plan.Suite == collectivesSuite {
		return runCollectives(plan, worker, recorder)
	}
	return runModels(plan, recorder)
}

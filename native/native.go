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
	"fmt"
	"runtime"

	"gatehouse/native/internal/bench"
	"gatehouse/native/internal/collectives"
	"gatehouse/native/internal/engine"
	"gatehouse/native/internal/gpt"
	"gatehouse/native/internal/mpi"
	"gatehouse/native/internal/nccl"
	"gatehouse/native/internal/operators"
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
)

var (
	// ErrNoEngine is wrapped in an error that says what to install.
	ErrNoEngine = engine.ErrMissing
	// ErrWrong is wrapped when a benchmark's output did not pass its check.
	ErrWrong = bench.ErrWrong
	// ErrOutOfMemory is wrapped when an allocation was refused.
	ErrOutOfMemory = bench.ErrOutOfMemory
)

// Worker places one process among those that carry out a Plan.
type Worker struct {
	Index int    // from 0 to Plan.Workers-1
	Dir   string // a folder, empty at first, in which the workers meet
}

// Run measures a prepared suite in this process. A benchmark that fails goes
// to the recorder; an error means that the suite could not go on.
func Run(plan Plan, worker Worker, recorder Recorder) error {
	// CUDA's current device, MPI and PyTorch's modes all belong to a thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	switch plan.Suite {
	case operatorsSuite:
		return operators.Run(plan.Quick, recorder)
	case trainingSuite:
		return runModel(plan, gpt.Suite.Train, recorder)
	case inferenceSuite:
		return runModel(plan, gpt.Suite.Infer, recorder)
	case collectivesSuite:
		return runCollectives(plan, worker, recorder)
	}
	return fmt.Errorf("there is no built-in suite %q", plan.Suite)
}

func runModel(plan Plan, measure func(gpt.Suite, Recorder), recorder Recorder) error {
	suite, err := gpt.Open(plan.Libraries, plan.Device, plan.Quick)
	if err == nil {
		measure(suite, recorder)
	}
	return err
}

func runCollectives(plan Plan, worker Worker, recorder Recorder) (err error) {
	var transport interface {
		collectives.Transport
		Version() string
		Leave() error
	}
	sweep := collectives.Sweep{Library: plan.Transport, Quick: plan.Quick}
	if plan.Transport == ncclTransport {
		sweep.Largest, sweep.BatchBytes = 1<<30, 1<<30
		transport, err = nccl.Join(worker.Index, plan.Ranks, worker.Dir, plan.Libraries...)
	} else {
		// Batches stay well within a time slice, so that a busy core spoils only some.
		sweep.Largest, sweep.BatchBytes = 64<<20, 512<<10
		transport, err = mpi.Join(plan.Ranks, plan.Libraries...)
	}
	if err != nil {
		return err
	}
	recorder.Found(plan.Transport, transport.Version())
	if err := sweep.Run(transport, recorder); err != nil {
		return err
	}
	return transport.Leave()
}

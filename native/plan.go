package native

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"gatehouse/native/internal/engine"
	"gatehouse/native/internal/mpi"
	"gatehouse/native/internal/torch"
)

// Plan says how to start the workers of a suite and what they load. It
// survives encoding as JSON, so that it can be handed to them.
type Plan struct {
	Workers  int               // how many processes to start
	Launcher []string          // goes before each worker's command line, as mpiexec does
	Env      []string          // to add to the workers' environment
	Versions map[string]string // of the software that was found

	Suite     string
	Quick     bool
	Device    string
	Transport string
	Ranks     int
	Choices   Choices
	Libraries []string // to open, in this order
}

// Check reports whether the request is valid and its engine is installed. It
// compiles nothing.
func Check(ctx context.Context, r Request) error {
	_, _, err := r.find(ctx)
	return err
}

// Prepare finds the request's engine, and compiles a shim against it unless
// one is cached: in GATEHOUSE_CACHE, or else in the user's cache folder.
func Prepare(ctx context.Context, r Request) (Plan, error) {
	plan, build, err := r.find(ctx)
	if err != nil || build == nil {
		return plan, err
	}
	loadable, err := build(ctx)
	plan.Libraries, plan.Env = loadable.Libraries, loadable.Env
	return plan, err
}

// builder does the slow part of preparing an engine.
type builder func(context.Context) (engine.Loadable, error)

func (r Request) find(ctx context.Context) (Plan, builder, error) {
	plan := Plan{Workers: 1, Suite: r.Suite, Quick: r.Quick, Device: r.Device, Choices: r.Choices}
	if err := r.Validate(); err != nil {
		return plan, nil, err
	}
	dir, err := filepath.Abs(r.Dir)
	if err != nil {
		return plan, nil, err
	}
	runner := engine.Runner{Python: r.Python, Dir: dir, Env: r.Env, Log: cmp.Or(r.Log, io.Discard)}
	if r.Env == nil {
		runner.Env = os.Environ()
	}
	python, err := runner.FindPython(ctx)
	if err != nil {
		return plan, nil, err
	}
	var build builder
	switch {
	case r.Suite == operatorsSuite:
		build, err = r.findOptionalTorch(&plan, runner, python)
	case r.Suite != collectivesSuite:
		build, err = r.findTorch(&plan, runner, python)
	case r.wantsNCCL(ctx, runner, python):
		build, err = r.findNCCL(ctx, &plan, runner, python)
	default:
		build, err = r.findMPI(&plan, runner, python)
	}
	return plan, build, err
}

func (r Request) findTorch(plan *Plan, runner engine.Runner, python engine.Python) (builder, error) {
	installed, err := runner.FindTorch(python, torch.Source)
	if err != nil {
		return nil, err
	}
	build := python.Torch
	plan.Versions = map[string]string{"pytorch": build.Version, "cuda": build.CUDA, "hip": build.HIP}
	maps.DeleteFunc(plan.Versions, func(_, version string) bool { return version == "" })

	index, _ := strconv.Atoi(strings.TrimPrefix(r.Device, "cuda:"))
	switch {
	case !strings.HasPrefix(r.Device, "cuda"), build.HIP != "": // only the worker can count AMD's GPUs
	case build.CUDA == "":
		return nil, fmt.Errorf("%w: device is %s, but the PyTorch of %s is built for the CPU only; set device to cpu, or install a CUDA build with: conda install -c conda-forge pytorch-gpu", ErrNoEngine, r.Device, python.Executable)
	case index >= r.GPUs:
		return nil, fmt.Errorf("%w: device is %s, but %d GPUs are visible; check nvidia-smi and CUDA_VISIBLE_DEVICES, or set device to cpu", ErrNoEngine, r.Device, r.GPUs)
	}
	return installed.Build, nil
}

// findOptionalTorch lets the plain C operators run where there is no PyTorch.
func (r Request) findOptionalTorch(plan *Plan, runner engine.Runner, python engine.Python) (builder, error) {
	build, missing := r.findTorch(plan, runner, python)
	if !errors.Is(missing, ErrNoEngine) || strings.HasPrefix(r.Device, "cuda") {
		return build, missing
	}
	return func(context.Context) (engine.Loadable, error) {
		fmt.Fprintf(runner.Log, "the PyTorch operators are left out: %v\n", missing)
		return engine.Loadable{}, nil
	}, nil
}

func (r Request) wantsNCCL(ctx context.Context, runner engine.Runner, python engine.Python) bool {
	if r.Transport != "" || r.Device != "" {
		return r.Transport == ncclTransport || r.Device == "cuda"
	}
	// A single GPU has no link to measure.
	if r.GPUs < max(2, r.Ranks) {
		return false
	}
	_, err := runner.FindNCCL(ctx, python)
	return err == nil
}

func (r Request) findNCCL(ctx context.Context, plan *Plan, runner engine.Runner, python engine.Python) (builder, error) {
	loadable, err := runner.FindNCCL(ctx, python)
	plan.Transport, plan.Ranks = ncclTransport, cmp.Or(r.Ranks, r.GPUs)
	plan.Workers = plan.Ranks
	switch {
	case err != nil:
		return nil, err
	case plan.Ranks == 0:
		return nil, fmt.Errorf("%w: NCCL needs GPUs, and none is visible; check nvidia-smi and CUDA_VISIBLE_DEVICES, or set transport to mpi", ErrNoEngine)
	case r.GPUs > 0 && plan.Ranks > r.GPUs: // where none was counted, CUDA has the last word
		return nil, fmt.Errorf("ranks is %d, but NCCL needs a GPU for each and %d are visible: lower ranks", plan.Ranks, r.GPUs)
	}
	return func(context.Context) (engine.Loadable, error) { return loadable, nil }, nil
}

func (r Request) findMPI(plan *Plan, runner engine.Runner, python engine.Python) (builder, error) {
	installed, err := runner.FindMPI(python)
	plan.Transport, plan.Ranks = mpiTransport, cmp.Or(r.Ranks, 2)
	plan.Launcher = installed.Launcher(plan.Ranks)
	return func(ctx context.Context) (engine.Loadable, error) { return installed.Build(ctx, mpi.Source) }, err
}

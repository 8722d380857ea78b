package native

import (
	"context"

	"gatehouse/native/engine"
	"gatehouse/native/torch"
)

// Engine is what a runner has of PyTorch, NCCL or MPI.
type Engine struct {
	Name     string
	Version  string // empty if it cannot be told without loading the engine
	Path     string
	BuiltFor string // of PyTorch: "CUDA 12.8", "ROCm 6.4" or "the CPU"
	Err      error  // why it cannot be used
}

// Engines looks for each engine as Prepare would, by the request's Python, Dir
// and Env. It compiles and loads nothing.
func Engines(ctx context.Context, r Request) ([]Engine, error) {
	runner, python, err := r.surroundings(ctx)
	if err != nil {
		return nil, err
	}
	build := python.Torch
	pytorch := Engine{Name: "PyTorch", Version: build.Version, Path: build.Dir, BuiltFor: "the CPU"}
	switch {
	case build.HIP != "":
		pytorch.BuiltFor = "ROCm " + build.HIP
	case build.CUDA != "":
		pytorch.BuiltFor = "CUDA " + build.CUDA
	}
	_, pytorch.Err = runner.FindTorch(python, torch.Source)

	nccl := Engine{Name: "NCCL"}
	var loadable engine.Loadable
	if loadable, nccl.Err = runner.FindNCCL(ctx, python); nccl.Err == nil {
		nccl.Path = loadable.Libraries[len(loadable.Libraries)-1]
		nccl.Version = engine.NCCLRelease(nccl.Path)
	}

	mpi := Engine{Name: "MPI"}
	var installed engine.MPI
	if installed, mpi.Err = runner.FindMPI(python); mpi.Err == nil {
		mpi.Path = installed.Launcher()
		mpi.Version, mpi.Err = installed.Release(ctx)
	}
	return []Engine{pytorch, nccl, mpi}, nil
}

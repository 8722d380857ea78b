package native

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"
	"time"

	"gatehouse/native/bench"
	"gatehouse/native/collectives"
	"gatehouse/native/engine"
	"gatehouse/native/mpi"
	"gatehouse/native/nccl"
)

// With this variable set to 1, NCCL from 2.30 on lets ranks share a GPU.
const sharingVariable = "NCCL_MULTI_RANK_GPU_ENABLE"

func (r Request) findTransport(ctx context.Context, plan *Plan, runner engine.Runner, python engine.Python) (builder, error) {
	plan.Group = r.Group
	plan.Group.RankTimeout = cmp.Or(r.Group.RankTimeout, 2*time.Minute)
	if r.wantsNCCL(ctx, runner, python) {
		return r.findNCCL(ctx, plan, runner, python)
	}
	installed, err := runner.FindMPI(python)
	plan.Group.Transport, plan.Workers, plan.MPIExec = mpiTransport, r.Group.rankCounts(2), installed.Launcher()
	return func(ctx context.Context) (engine.Loadable, error) {
		if most := slices.Max(r.Group.rankCounts(2)); most > runtime.NumCPU() {
			fmt.Fprintf(runner.Log, "warning: %d ranks will spin on %d cores, so their times are the scheduler's and not MPI's: lower ranks\n", most, runtime.NumCPU())
		}
		return installed.Build(ctx, mpi.Source)
	}, err
}

func (r Request) wantsNCCL(ctx context.Context, runner engine.Runner, python engine.Python) bool {
	if g := r.Group; g.Transport != "" || r.Device != "" || len(g.Hosts) > 0 {
		return g.Transport == ncclTransport || r.Device == "cuda" || len(g.Hosts) > 0
	}
	// A single GPU has no link to measure.
	if r.GPUs < max(2, slices.Max(r.Group.rankCounts(2))) {
		return false
	}
	_, err := runner.FindNCCL(ctx, python)
	return err == nil
}

func (r Request) findNCCL(ctx context.Context, plan *Plan, runner engine.Runner, python engine.Python) (builder, error) {
	loadable, err := runner.FindNCCL(ctx, python)
	gpus := r.GPUs * r.Group.HostCount()
	plan.Group.Transport, plan.Workers = ncclTransport, r.Group.rankCounts(gpus)
	switch most := slices.Max(plan.Workers); {
	case err != nil:
		return nil, err
	case most == 0:
		return nil, fmt.Errorf("%w: NCCL needs GPUs, and none is visible; check nvidia-smi and CUDA_VISIBLE_DEVICES, or set transport to mpi and device to cpu", ErrNoEngine)
	case gpus > 0 && most > gpus && !slices.Contains(runner.Env, sharingVariable+"=1"): // where none was counted, CUDA has the last word
		return nil, fmt.Errorf("%w: ranks is %d, but NCCL needs a GPU for each and %d are visible: lower ranks", ErrNoEngine, most, gpus)
	}
	return func(context.Context) (engine.Loadable, error) { return loadable, nil }, nil
}

type transport interface {
	collectives.Transport
	Version() string
	Leave() error
}

func join(plan Plan, w Worker) (transport, error) {
	if plan.Group.Transport == ncclTransport {
		return nccl.Join(nccl.Member{Rank: w.Index, Ranks: w.Count, GPU: w.OnHost, SharesGPU: os.Getenv(sharingVariable) == "1",
			Share: w.Share, Advance: w.Advance}, plan.Libraries...)
	}
	w.Advance("MPI_Init")
	return mpi.Join(w.Count, plan.Libraries...)
}

// ExitMPI ends a worker that Plan.MPIExec started, once Run has succeeded. If
// it exits in any other way, mpiexec may take that for a crash.
func ExitMPI() { mpi.Exit() }

func runCollectives(plan Plan, worker Worker, recorder bench.Recorder) error {
	grid, err := collectives.ParseGrid(plan.Group.Collectives, plan.Choices.Types, plan.Choices.Sizes)
	if err != nil {
		return err
	}
	ranks, err := join(plan, worker)
	if err != nil {
		return fmt.Errorf("rank %d: %w", worker.Index, err)
	}
	recorder.Found(plan.Group.Transport, ranks.Version())
	sweep := collectives.Sweep{Grid: grid, Quick: plan.Quick, Timing: plan.Choices.Timing, Hosts: len(plan.Group.Hosts), Advance: worker.Advance}
	if err := sweep.Run(ranks, recorder); err != nil {
		return err
	}
	worker.Advance("its shutdown")
	return ranks.Leave()
}

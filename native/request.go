package native

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

const (
	operatorsSuite   = "operators"
	trainingSuite    = "training"
	inferenceSuite   = "inference"
	collectivesSuite = "collectives"

	mpiTransport  = "mpi"
	ncclTransport = "nccl"
)

// Suites lists the built-in suites.
func Suites() []string {
	return []string{operatorsSuite, trainingSuite, inferenceSuite, collectivesSuite}
}

// Request says what to measure, and where to look for its engine.
type Request struct {
	Suite     string // one of Suites
	Quick     bool
	Device    string // "cpu", "cuda" or "cuda:N"; empty: a GPU if the engine can use one
	Transport string // of collectives, "mpi" or "nccl"; empty: NCCL where it has two GPUs
	Ranks     int    // of collectives; 0: every GPU, or 2 on MPI
	Choices   Choices

	GPUs   int       // how many the workers will see
	Python string    // the interpreter whose environment has the engines; empty: python3
	Dir    string    // where tools run, and what relative paths start from
	Env    []string  // of the tools and the workers; nil: this process's
	Log    io.Writer // progress; nil: none
}

var deviceName = regexp.MustCompile(`^(|cpu|cuda|cuda:(0|[1-9][0-9]?))$`)

// Validate returns the first setting that is wrong on any machine.
func (r Request) Validate() error {
	onGPU := strings.HasPrefix(r.Device, "cuda")
	switch {
	case !slices.Contains(Suites(), r.Suite):
		return fmt.Errorf("there is no built-in suite %q: use one of %s", r.Suite, strings.Join(Suites(), ", "))
	case !deviceName.MatchString(r.Device):
		return fmt.Errorf("device is %q: use cpu, cuda or cuda:N", r.Device)
	case r.Transport != "" && r.Transport != mpiTransport && r.Transport != ncclTransport:
		return fmt.Errorf("transport is %q: use mpi or nccl", r.Transport)
	case r.Ranks < 0:
		return fmt.Errorf("ranks is %d: give a positive number, or leave it out", r.Ranks)
	case r.Suite != collectivesSuite && (r.Transport != "" || r.Ranks != 0):
		return fmt.Errorf("transport and ranks apply to collectives, not to %s: leave them out", r.Suite)
	case r.Suite == collectivesSuite && strings.HasPrefix(r.Device, "cuda:"):
		return errors.New("collectives use one GPU per rank: leave out device, and choose the GPUs with CUDA_VISIBLE_DEVICES in env")
	case r.Transport == mpiTransport && onGPU, r.Transport == ncclTransport && r.Device == "cpu":
		return fmt.Errorf("transport %s does not run on device %s: leave out one of the two", r.Transport, r.Device)
	}
	if err := r.Choices.Timing.Validate(); err != nil || r.Suite == collectivesSuite {
		return err
	}
	return validateModels(r)
}

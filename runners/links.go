package runners

import (
	"fmt"
	"os"
	"slices"

	"gatehouse/runners/host"
)

// amdDriver is there on a machine with AMD's GPUs, which only a worker can count.
const amdDriver = "/dev/kfd"

// checkLinks refuses to measure without peer-to-peer where there is none to
// switch off: the figures would show that the links do not matter.
func (t task) checkLinks() error {
	// A command, or other hosts, may reach GPUs that this machine does not have.
	if t.P2P == nil || *t.P2P || t.Command != "" || len(t.Group.Hosts) > 0 {
		return nil
	}
	_, noAMD := os.Stat(amdDriver)
	var why string
	switch gpus := len(host.GPUs().Visible(t.environment)); {
	case t.Device == "cpu" || t.Group.Transport == "mpi":
		why = "this runs on the CPU"
	case gpus < 2 && noAMD != nil:
		why = fmt.Sprintf("it takes two GPUs, and %d are visible", gpus)
	case len(t.Group.Ranks) > 0 && slices.Max(t.Group.Ranks) < 2:
		why = "this runs on one rank"
	default:
		return nil
	}
	return fmt.Errorf("%w: there is no peer-to-peer to switch off: %s", ErrNoEngine, why)
}

package process

import (
	"os"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
)

// terminate ends a process group, first politely. Launchers such as mpiexec
// and torchrun put their ranks in sessions of their own, which a signal to the
// group does not reach, so the leader's descendants are killed as well.
func terminate(leader int, ended <-chan struct{}) {
	family := descendants(leader)
	_ = syscall.Kill(-leader, syscall.SIGTERM)
	select {
	case <-ended:
	case <-time.After(grace):
		family = append(family, descendants(leader)...)
	}
	_ = syscall.Kill(-leader, syscall.SIGKILL)
	for _, member := range family {
		_ = member.Kill()
		_ = member.Release()
	}
	<-ended
}

// descendants returns handles, which stay safe to signal after an id is reused.
func descendants(ancestor int) []*os.Process {
	all, err := procfs.AllProcs()
	if err != nil {
		return nil
	}
	children := map[int][]int{}
	for _, proc := range all {
		if stat, err := proc.Stat(); err == nil {
			children[stat.PPID] = append(children[stat.PPID], proc.PID)
		}
	}
	var found []*os.Process
	for queue := children[ancestor]; len(queue) > 0; queue = append(queue[1:], children[queue[0]]...) {
		if handle, err := os.FindProcess(queue[0]); err == nil {
			found = append(found, handle)
		}
	}
	return found
}

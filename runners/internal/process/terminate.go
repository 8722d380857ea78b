package process

import (
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
)

// processTree is a command and all that it started. Launchers such as mpiexec and
// torchrun put their ranks in sessions of their own, which a signal to the
// group does not reach, and a daemon leaves its parent as well. Both inherit
// the mark.
type processTree struct {
	leader int    // of its process group; 0 if not known
	mark   string // a variable in the leader's environment
	since  uint64 // in clock ticks; no member is older
}

// terminate ends the processes, first politely, unless they end within the grace.
func (t processTree) terminate(ended <-chan struct{}) {
	// Those that have lost their mark are known only while their parents live.
	members := t.members()
	t.signalGroup(syscall.SIGTERM)
	for _, member := range members {
		_ = member.Signal(syscall.SIGCONT) // a frozen one could not end by itself
	}
	select {
	case <-ended:
	case <-time.After(grace):
	}
	for _, member := range members {
		_ = member.Kill()
		_ = member.Release()
	}
	t.kill()
}

// kill returns once the members are gone, and so have given back their GPUs'
// memory and their ports, or once one has been stuck in the kernel for long.
func (t processTree) kill() {
	for deadline := time.Now().Add(5 * grace); ; time.Sleep(5 * time.Millisecond) {
		members, reached := t.members(), false
		t.signalGroup(syscall.SIGKILL)
		for _, member := range members {
			reached = member.Kill() == nil || reached
			_ = member.Release()
		}
		if !reached || time.Now().After(deadline) {
			return
		}
	}
}

func (t processTree) signalGroup(signal syscall.Signal) {
	if t.leader > 1 {
		_ = syscall.Kill(-t.leader, signal)
	}
}

// members returns handles, which stay safe to signal after an id is reused.
func (t processTree) members() (found []*os.Process) {
	all, _ := procfs.AllProcs()
	for _, pid := range t.among(all, nil) {
		if handle, err := os.FindProcess(pid); err == nil {
			found = append(found, handle)
		}
	}
	return found
}

// among returns the members that are known, and those among the processes.
func (t processTree) among(processes procfs.Procs, known []int) (found []int) {
	children, seen, queue := map[int][]int{}, map[int]bool{}, known
	for _, proc := range processes {
		stat, err := proc.Stat()
		if err != nil || stat.Starttime < t.since || stat.State == "Z" && stat.NumThreads <= 1 {
			continue
		}
		children[stat.PPID] = append(children[stat.PPID], proc.PID)
		if environment, _ := proc.Environ(); t.leader > 1 && stat.PGRP == t.leader || slices.Contains(environment, t.mark) {
			queue = append(queue, proc.PID)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		if pid := queue[0]; !seen[pid] {
			seen[pid], queue, found = true, append(queue, children[pid]...), append(found, pid)
		}
	}
	return found
}

// startOf is 0 where the system does not say.
func startOf(pid int) uint64 {
	proc, err := procfs.NewProc(pid)
	if err != nil {
		return 0
	}
	stat, _ := proc.Stat()
	return stat.Starttime
}

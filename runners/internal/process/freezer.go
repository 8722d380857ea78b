package process

import (
	"maps"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
)

// Freezer stops and continues all that its jobs' commands have started. The commands
// themselves go on: they only relay, and they end the rest if this process dies.
// A nil Freezer has never frozen anything.
type Freezer struct {
	mutex    sync.Mutex
	trees    map[int]processTree // by leader
	members  map[int]*os.Process
	examined map[int]bool // the host's processes, none of which joins a tree later

	since time.Time // zero while thawed
	total time.Duration
}

// NewFreezer returns one to put in a Job.
func NewFreezer() *Freezer {
	return &Freezer{trees: map[int]processTree{}, members: map[int]*os.Process{}, examined: map[int]bool{}}
}

// Freeze also stops the clock of the jobs' time limit.
func (f *Freezer) Freeze() {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if !f.since.IsZero() {
		return
	}
	f.since = time.Now()
	// The known ones go first, since they would work on while others are sought.
	f.signal(syscall.SIGSTOP)
	for f.findMembers() {
		f.signal(syscall.SIGSTOP)
	}
}

// Thaw undoes Freeze.
func (f *Freezer) Thaw() {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if !f.since.IsZero() {
		f.signal(syscall.SIGCONT)
		f.since, f.total = time.Time{}, f.total+time.Since(f.since)
	}
}

// Frozen is the time spent frozen so far.
func (f *Freezer) Frozen() time.Duration {
	if f == nil {
		return 0
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.since.IsZero() {
		return f.total
	}
	return f.total + time.Since(f.since)
}

// Members lists the processes that Freeze would stop.
func (f *Freezer) Members() []int {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.since.IsZero() {
		f.findMembers()
	}
	return slices.Collect(maps.Keys(f.members))
}

func (f *Freezer) signal(signal syscall.Signal) {
	for _, member := range f.members {
		_ = member.Signal(signal) // one that has ended needs none
	}
}

// follow adds a command's tree, until the returned function is called.
func (f *Freezer) follow(tree processTree) (forget func()) {
	if f == nil {
		return func() {}
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.trees[tree.leader] = tree
	clear(f.examined)
	return func() {
		f.mutex.Lock()
		defer f.mutex.Unlock()
		if delete(f.trees, tree.leader); len(f.trees) == 0 {
			f.keepMembers(nil)
		}
	}
}

func (f *Freezer) keepMembers(alive map[int]bool) {
	for pid, member := range f.members {
		if !alive[pid] {
			_ = member.Release()
			delete(f.members, pid)
		}
	}
}

// findMembers reports whether there are new ones. It runs between turns, so it reads each process only once.
func (f *Freezer) findMembers() (found bool) {
	if len(f.trees) == 0 {
		return false
	}
	all, _ := procfs.AllProcs()
	alive := make(map[int]bool, len(all))
	var fresh procfs.Procs
	for _, proc := range all {
		if alive[proc.PID] = true; !f.examined[proc.PID] {
			fresh = append(fresh, proc)
		}
	}
	f.examined = alive
	f.keepMembers(alive)
	for _, tree := range f.trees {
		for _, pid := range tree.among(fresh, slices.AppendSeq([]int{tree.leader}, maps.Keys(f.members))) {
			if _, leads := f.trees[pid]; leads || f.members[pid] != nil {
				continue
			}
			if handle, err := os.FindProcess(pid); err == nil {
				f.members[pid], found = handle, true
			}
		}
	}
	return found
}

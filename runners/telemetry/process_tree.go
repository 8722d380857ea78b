package telemetry

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// ticksPerSecond is the unit of CPU time in /proc, on every architecture.
const ticksPerSecond = 100

// processTree follows this process and its descendants.
type processTree struct {
	folder  string
	proc    procfs.FS
	members []*member   // this process first, and every parent before its children
	met     map[int]int // the look at which each process, a member or not, was last listed
	looks   int

	seconds  float64 // of CPU time used so far, by the dead too
	resident float64 // bytes
	queue    queueing
	cores    unix.CPUSet // where its busy threads may run
}

type member struct {
	pid     int
	folder  string
	found   int // at which look
	threads map[int]*thread
}

type thread struct {
	ran, waited uint64 // nanoseconds
	seconds     float64
	idle        bool
}

// queueing is what the threads that could be seen did since it was last taken.
type queueing struct {
	ran, waited float64 // seconds
	worst       float64 // the most that one thread waited between looks, added up
}

func newProcessTree(root string) *processTree {
	f := &processTree{folder: filepath.Join(root, "proc"), met: map[int]int{}}
	f.proc, _ = procfs.NewFS(f.folder)
	_ = unix.SchedGetaffinity(0, &f.cores)
	if self, err := strconv.Atoi(target(f.folder, "self")); err == nil {
		f.admit(self)
	}
	return f
}

func (f *processTree) admit(pid int) {
	f.members = append(f.members, &member{pid, filepath.Join(f.folder, strconv.Itoa(pid)), f.looks, map[int]*thread{}})
}

func (f *processTree) descendants() []*member { return f.members[min(1, len(f.members)):] }

func (f *processTree) stat(pid int) (procfs.ProcStat, error) {
	process, err := f.proc.Proc(pid)
	if err != nil {
		return procfs.ProcStat{}, err
	}
	return process.Stat()
}

func (f *processTree) look(now float64) {
	if len(f.members) == 0 {
		return
	}
	f.looks++
	f.addNewProcesses()
	// A child that is reaped while the members are read takes its time to a parent that has been read already.
	for range 3 {
		if f.addUp() {
			break
		}
	}
	var cores unix.CPUSet
	worst := 0.0
	for _, m := range f.descendants() {
		worst = max(worst, f.readThreads(m, now, &cores))
	}
	f.queue.worst += worst
	if cores.Count() > 0 {
		f.cores = cores
	}
}

// addNewProcesses reads each process of the host only once, since none joins the process tree later.
func (f *processTree) addNewProcesses() {
	children := map[int][]int{}
	for _, name := range names(f.folder) {
		if name[0] > '9' {
			continue
		}
		pid, err := strconv.Atoi(name)
		if err != nil {
			continue
		}
		if f.met[pid] == 0 {
			if stat, err := f.stat(pid); err == nil {
				children[stat.PPID] = append(children[stat.PPID], pid)
			}
		}
		f.met[pid] = f.looks
	}
	for pid, look := range f.met {
		if look != f.looks {
			delete(f.met, pid)
		}
	}
	for i := 0; i < len(f.members); i++ {
		for _, child := range children[f.members[i].pid] {
			f.admit(child)
		}
	}
}

// addUp reports whether every member was still there.
func (f *processTree) addUp() bool {
	var ticks, pages int
	resident := map[int]int{}
	self, before := f.members[0], len(f.members)
	f.members = slices.DeleteFunc(f.members, func(m *member) bool {
		stat, err := f.stat(m.pid)
		ticks += int(stat.UTime+stat.STime) + stat.CUTime + stat.CSTime
		if m != self {
			pages += ownPages(stat, resident[stat.PPID])
			resident[m.pid] = stat.RSS
		}
		return err != nil && m != self
	})
	f.seconds, f.resident = float64(ticks)/ticksPerSecond, float64(pages*os.Getpagesize())
	return len(f.members) == before
}

// ownPages counts a fork, such as a DataLoader's worker, only as far as it has outgrown the parent
// whose pages it shares. The kernel's exact share takes a walk over every page, which stalls the process.
func ownPages(stat procfs.ProcStat, parents int) int {
	const forkedWithoutExec = 0x40
	if stat.Flags&forkedWithoutExec != 0 {
		return max(stat.RSS-parents, 0)
	}
	return stat.RSS
}

// A framework's process has hundreds of threads that sleep throughout, so those are read at one look in so many.
const idleLooks = 8

// readThreads adds to the queueing and to the cores, and returns the longest wait.
func (f *processTree) readThreads(m *member, now float64, cores *unix.CPUSet) (worst float64) {
	if young := now < 5 || f.looks-m.found < idleLooks; young || (f.looks+m.pid)%2 == 0 {
		for _, name := range names(m.folder, "task") {
			if id, err := strconv.Atoi(name); err == nil && m.threads[id] == nil {
				m.threads[id] = &thread{}
			}
		}
	}
	for id, t := range m.threads {
		if t.idle && id != m.pid && now >= 5 && (f.looks+id)%idleLooks != 0 {
			continue
		}
		ran, waited, known := parseSchedule(text(m.folder + "/task/" + strconv.Itoa(id) + "/schedstat"))
		if !known || ran < t.ran || waited < t.waited {
			delete(m.threads, id)
			continue
		}
		run, wait := float64(ran-t.ran)/1e9, float64(waited-t.waited)/1e9
		wasIdle := t.idle
		*t = thread{ran, waited, now, run+wait < (now-t.seconds)/1000}
		f.queue.ran, f.queue.waited = f.queue.ran+run, f.queue.waited+wait
		if !wasIdle { // else the wait may be that of several intervals
			worst = max(worst, wait)
		}
		var allowed unix.CPUSet
		if run+wait > 0.01 && unix.SchedGetaffinity(id, &allowed) == nil {
			for i := range cores {
				cores[i] |= allowed[i]
			}
		}
	}
	return worst
}

func parseSchedule(line string) (ran, waited uint64, known bool) {
	first, rest, _ := strings.Cut(line, " ")
	second, _, _ := strings.Cut(rest, " ")
	ran, ranErr := strconv.ParseUint(first, 10, 64)
	waited, waitedErr := strconv.ParseUint(second, 10, 64)
	return ran, waited, ranErr == nil && waitedErr == nil
}

// usesGPU reports whether the process has NVIDIA's driver open.
func (m *member) usesGPU() bool {
	return slices.ContainsFunc(names(m.folder, "fd"), func(descriptor string) bool {
		return strings.HasPrefix(target(m.folder, "fd", descriptor), "/dev/nvidia")
	})
}

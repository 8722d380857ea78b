package turns

import (
	"fmt"
	"os"
	"strconv"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// sideWork is the most that a side's other threads may run, as a share of its busiest, for it to count as using one core.
const sideWork = 0.15

// threadUse is the nanoseconds that each thread has run, by its id.
type threadUse map[int]uint64

func readThreadUse(processes []int) threadUse {
	use := threadUse{}
	for _, pid := range processes {
		folder := fmt.Sprintf("/proc/%d/task/", pid)
		threads, _ := os.ReadDir(folder)
		for _, thread := range threads {
			var ran uint64
			id, _ := strconv.Atoi(thread.Name())
			line, _ := os.ReadFile(folder + thread.Name() + "/schedstat")
			_, _ = fmt.Sscan(string(line), &ran)
			use[id] = ran
		}
	}
	return use
}

// loneThread returns the thread that has done nearly all the work since then, or 0.
func (now threadUse) loneThread(then threadUse) (id int) {
	var most, all uint64
	for thread, ran := range now {
		ran -= min(ran, then[thread])
		if all += ran; ran > most {
			id, most = thread, ran
		}
	}
	if float64(all-most) > sideWork*float64(most) {
		return 0
	}
	return id
}

// sharedCore keeps two sides that use one core each on the same one, since cores differ in
// their neighbours and their clock. It binds only each side's busy thread, for one loop.
type sharedCore struct {
	settled bool // nothing is bound, and nothing will be
	core    unix.CPUSet
	bound   [2]boundThread
}

type boundThread struct {
	id      int // 0: none
	allowed unix.CPUSet
	beside  threadUse // the side's threads when it was bound
}

// review binds the threads at its first call. Later it frees them if a side has come to use more
// than one core, or has started a thread, which would inherit the binding.
func (c *sharedCore) review(sides [2]*Side) {
	if c.settled {
		return
	}
	var found [2]boundThread
	for i, s := range sides {
		use := readThreadUse(s.freezer.Members())
		found[i] = boundThread{id: use.loneThread(s.threads), beside: use}
		if was := c.bound[i]; found[i].id == 0 || was.id != 0 && (was.id != found[i].id || len(was.newcomers(use)) > 0) {
			c.release(sides)
			return
		}
	}
	if c.bound[0].id == 0 && !c.bind(found) {
		c.release(sides)
	}
}

func (b boundThread) newcomers(now threadUse) (ids []int) {
	for id := range now {
		if _, known := b.beside[id]; !known {
			ids = append(ids, id)
		}
	}
	return ids
}

// bind takes the core that the scheduler last chose for one of them, and so keeps clear of other jobs' pairs.
func (c *sharedCore) bind(threads [2]boundThread) bool {
	first, err := procfs.NewProc(threads[0].id)
	if err != nil {
		return false
	}
	stat, err := first.Stat()
	if err != nil {
		return false
	}
	c.core.Set(int(stat.Processor))
	for i, t := range threads {
		if unix.SchedGetaffinity(t.id, &t.allowed) != nil || !t.allowed.IsSet(int(stat.Processor)) || unix.SchedSetaffinity(t.id, &c.core) != nil {
			return false
		}
		c.bound[i] = t
	}
	return true
}

func (c *sharedCore) release(sides [2]*Side) {
	for i, t := range c.bound {
		if t.id == 0 {
			continue
		}
		use := readThreadUse(sides[i].freezer.Members())
		for _, id := range append(t.newcomers(use), t.id) {
			var allowed unix.CPUSet
			if _, alive := use[id]; alive && unix.SchedGetaffinity(id, &allowed) == nil && allowed == c.core {
				_ = unix.SchedSetaffinity(id, &t.allowed) // it may have ended since
			}
		}
	}
	*c = sharedCore{settled: true}
}

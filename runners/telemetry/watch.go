// Package telemetry records what the host, its GPUs and its network do while
// the descendants of this process run. Package signals names what it records.
//
// Each source is a probe. One that is absent or fails says nothing.
package telemetry

import (
	"cmp"
	"runtime"
	"slices"
	"time"

	"github.com/NVIDIA/go-nvml/pkg/nvml"
	"golang.org/x/sys/unix"

	"gatehouse/warehouse/result"
	"gatehouse/warehouse/result/signals"
)

// Options say what to watch.
type Options struct {
	Interval time.Duration // 0: a second
	// GPUs holds the UUID of each of the run's devices, or "" for one that is left out.
	GPUs []string
	// AdoptOrphans keeps the descendants that lose their parent in the process tree, until Stop.
	AdoptOrphans bool

	// For tests; zero is the real thing.
	root     string // holds proc, sys and run
	nvml     nvml.Interface
	adapters adapters
}

// Watcher is a recording under way.
type Watcher struct {
	// Began is the moment from which readings count.
	Began time.Time

	interval          time.Duration
	canary            time.Duration // before the run
	log               *log
	tree              *processTree
	network           *network
	probes            []*probe
	finishers         []func()
	stopping, stopped chan struct{}
	stopAdopting      func()
}

// probe reads one source, or a part of it.
type probe struct {
	read  func()
	every int // intervals between readings, at the least

	cost time.Duration // of a reading, in CPU time
	last int           // the round of the latest
}

const (
	// budget is the CPU time that the probes may use in an interval.
	budget = 6 * time.Millisecond
	// seldom is for what rarely changes and is slow to read.
	seldom = 5
	// patience is how long Stop waits for a driver that has hung.
	patience = 5 * time.Second
)

// Start takes the first reading of every counter, and goes on in the background.
func Start(o Options) *Watcher {
	w := newWatcher(o)
	if o.AdoptOrphans {
		w.stopAdopting = adoptOrphans()
	}
	w.canary = timeCanary()
	w.readAll(0)
	w.Began = time.Now()
	go w.run()
	return w
}

func newWatcher(o Options) *Watcher {
	root := cmp.Or(o.root, "/")
	w := &Watcher{interval: cmp.Or(o.Interval, time.Second), log: newLog(), tree: newProcessTree(root),
		stopping: make(chan struct{}), stopped: make(chan struct{}), stopAdopting: func() {}}
	w.add(1, newProcessor(root, w.tree, w.log).read)
	w.add(1, func() { readMemory(root, w.log) })
	w.watchNetwork(root, o.adapters)
	w.watchRDMA(root)
	w.watchGPUs(root, o.nvml, o.GPUs)
	return w
}

func (w *Watcher) add(every int, read func()) {
	w.probes = append(w.probes, &probe{read: read, every: every})
}

func (w *Watcher) run() {
	defer close(w.stopped)
	runtime.LockOSThread() // so that the thread's CPU time is the probes'
	defer runtime.UnlockOSThread()
	rounds := time.NewTicker(w.interval)
	defer rounds.Stop()
	scans := time.After(firstScan)
	for round := 1; ; {
		select {
		case <-scans:
			scans = w.scanProcesses()
		case <-rounds.C:
			w.readDue(round, time.Since(w.Began).Seconds())
			round++
		case <-w.stopping:
			w.finish(time.Since(w.Began).Seconds())
			return
		}
	}
}

const firstScan = 30 * time.Millisecond

// scanProcesses looks at the suite's processes between readings, since what the kernel
// knows of them dies with them. It does so ever less often, and then not at all.
func (w *Watcher) scanProcesses() (next <-chan time.Time) {
	before := threadTime()
	w.log.advance(time.Since(w.Began).Seconds())
	w.tree.look(w.log.now)
	w.network.followProcessTree()
	pause := max(firstScan, time.Since(w.Began)/2, 200*(threadTime()-before))
	if pause >= w.interval {
		return nil
	}
	return time.After(pause)
}

func (w *Watcher) readAll(seconds float64) {
	w.log.advance(seconds)
	for _, p := range w.probes {
		p.read()
	}
}

func (w *Watcher) finish(seconds float64) {
	w.readAll(seconds)
	w.log.gauge(signals.Host, signals.Duration, seconds)
	for _, finish := range w.finishers {
		finish()
	}
}

// readDue reads the costliest probes less often where all would be over the
// budget, as with a slow driver. Their counters lose nothing by that.
func (w *Watcher) readDue(round int, seconds float64) {
	w.log.advance(seconds)
	share := fairShare(w.probes)
	for _, p := range w.probes {
		if waited := round - p.last; waited >= p.every && time.Duration(waited)*share >= p.cost {
			before := threadTime()
			p.read()
			p.cost, p.last = (p.cost+threadTime()-before)/2, round
		}
	}
}

// fairShare is what each probe may spend in a round, once the cheap ones have had all they need.
func fairShare(probes []*probe) time.Duration {
	needs := make([]time.Duration, len(probes))
	for i, p := range probes {
		needs[i] = p.cost / time.Duration(p.every)
	}
	slices.Sort(needs)
	left := budget
	for i, need := range needs {
		if share := left / time.Duration(len(needs)-i); need > share {
			return share
		}
		left -= need
	}
	return budget
}

func threadTime() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &now)
	return time.Duration(now.Nano())
}

// Stop takes a last reading. It returns about so many points of each signal at
// the most, and conditions that are worked out before the points are thinned.
// The canary is timed outside the run, so it has a condition and no reading.
func (w *Watcher) Stop(points int) ([]result.Reading, []result.Condition) {
	close(w.stopping)
	select {
	case <-w.stopped:
	case <-time.After(patience):
	}
	w.stopAdopting()
	readings, conditions := w.log.results(w.interval.Seconds(), points)
	before, after := w.canary.Seconds(), timeCanary().Seconds()
	canary := result.Condition{Source: signals.Host, Signal: signals.Canary, Mean: (before + after) / 2, Min: min(before, after), Max: max(before, after)}
	place, _ := slices.BinarySearchFunc(conditions, signals.Key{Source: canary.Source, Signal: canary.Signal}, func(c result.Condition, key signals.Key) int {
		return signals.Key{Source: c.Source, Signal: c.Signal}.Compare(key)
	})
	return readings, slices.Insert(conditions, place, canary)
}

// Latest returns the newest reading of each signal. It may be called at any time, from any goroutine.
func (w *Watcher) Latest() (readings []result.Reading) {
	w.log.mutex.Lock()
	defer w.log.mutex.Unlock()
	for key, t := range w.log.tracks {
		readings = append(readings, t.points[max(len(t.points)-1, 0):].Readings(key)...)
	}
	return readings
}

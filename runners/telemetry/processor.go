package telemetry

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/prometheus/procfs"

	"gatehouse/warehouse/result/signals"
)

// processor tells the suite's use of the CPU from everyone else's.
type processor struct {
	root  string
	tree  *processTree
	log   *log
	quota quota

	// At the last reading:
	seconds, own float64
	cores        map[int64]procfs.CPUStat
	group        groupUse
	// The latest waiting that was seen stands in for that of processes which came and went unseen.
	waitsPerRun float64
	seenWaiting bool
}

func newProcessor(root string, f *processTree, l *log) *processor {
	return &processor{root: root, tree: f, log: l, quota: findQuota(root)}
}

// usage is an interval on the cores that the suite may use, in seconds of CPU time.
type usage struct {
	elapsed                        float64 // wall time
	tasks, interrupts, steal, idle float64

	own           float64
	waited, worst float64 // by all of the suite's threads, and by the one that waited most
	throttled     bool
	group         float64 // used by the whole cgroup that has the quota; 0 if not known
}

// other leaves out interrupts, which the suite's own traffic causes, and the error of counting in ticks.
func (u usage) other() float64 { return max(0, u.tasks-u.own-u.error()) }

func (u usage) error() float64 { return 3.0/ticksPerSecond + 0.01*u.own }

// contention is the share of its time that the suite lost to other processes.
// It cannot have lost more than it waited, or than they ran.
func (u usage) contention() float64 {
	others := u.other()
	if u.throttled && u.idle >= u.elapsed {
		// With a core to spare, the wait was for the quota, which only the cgroup's own processes use up.
		others = min(others, max(0, u.group-u.own-u.error()))
	}
	lost := min(u.waited, others)
	if lost == 0 {
		return 0
	}
	// Ranks and OpenMP threads all wait for the one that was held up.
	straggler := min(1, u.worst/u.elapsed) * lost / u.waited
	return max(lost/max(u.own+lost, u.elapsed), straggler)
}

func (p *processor) read() {
	f := p.tree
	f.look(p.log.now)
	stat, err := f.proc.Stat()
	if err != nil {
		return
	}
	group := p.quota.read()
	u := usage{elapsed: p.log.now - p.seconds, own: f.seconds - p.own,
		throttled: group.throttled > p.group.throttled, group: group.seconds - p.group.seconds}
	busy := p.addCores(&u, stat.CPU)
	if u.elapsed > 0 {
		p.record(u, busy)
		if periods := group.periods - p.group.periods; p.quota.folder != "" && periods >= 0 {
			p.log.gauge(signals.Host, signals.CPUThrottled, (group.throttled-p.group.throttled)/max(periods, 1))
		}
	}
	p.seconds, p.own, p.cores, p.group, f.queue = p.log.now, f.seconds, stat.CPU, group, queueing{}
}

// addCores returns how long each core was busy.
func (p *processor) addCores(u *usage, cores map[int64]procfs.CPUStat) map[int64]float64 {
	busy := map[int64]float64{}
	for core, now := range cores {
		before, known := p.cores[core]
		tasks := now.User + now.Nice + now.System - before.User - before.Nice - before.System
		if !known || tasks < -1e-6 || !p.tree.cores.IsSet(int(core)) {
			continue
		}
		busy[core] = tasks
		u.tasks += max(0, tasks)
		u.interrupts += max(0, now.IRQ+now.SoftIRQ-before.IRQ-before.SoftIRQ)
		u.idle += max(0, now.Idle+now.Iowait-before.Idle-before.Iowait)
		if steal := now.Steal - before.Steal; steal > 0 && steal < 2*u.elapsed+1 { // it jumps when a guest is migrated
			u.steal += steal
		}
	}
	return busy
}

// Over less CPU time than this, a single tick of steal would look like a disturbance.
const shortestSpan = 0.5

func (p *processor) record(u usage, busy map[int64]float64) {
	gauge := func(signal string, value float64) { p.log.gauge(signals.Host, signal, value) }
	if total := u.tasks + u.interrupts + u.steal + u.idle; total > 0 {
		gauge(signals.CPUBusy, (u.tasks+u.interrupts)/total)
		gauge(signals.CPUSteal, u.steal/max(total, shortestSpan))
	}
	if hertz, known := p.frequency(busy); known {
		gauge(signals.CPUFrequency, hertz)
	}
	// The sum falls when a parent ignores its children's deaths, and their time is lost.
	if len(p.tree.members) == 0 || len(busy) == 0 || u.own < 0 {
		return
	}
	gauge(signals.OwnCPU, u.own/u.elapsed)
	gauge(signals.OtherCPU, u.other()/u.elapsed)
	if len(p.tree.descendants()) > 0 {
		gauge(signals.OwnMemory, p.tree.resident)
	}

	seen := p.tree.queue
	if seen.ran >= 0.005 {
		p.waitsPerRun, p.seenWaiting = seen.waited/seen.ran, true
	}
	if !p.seenWaiting && seen.ran == 0 {
		return
	}
	u.waited = seen.waited + p.waitsPerRun*max(0, u.own-seen.ran-u.error())
	u.worst = seen.worst
	gauge(signals.CPUWait, u.waited/max(u.own+u.waited, u.elapsed))
	gauge(signals.CPUContention, u.contention())
}

// frequency goes by the few busiest cores, since an idle one's clock says nothing.
func (p *processor) frequency(busy map[int64]float64) (hertz float64, known bool) {
	cores := slices.SortedFunc(maps.Keys(busy), func(a, b int64) int { return cmp.Compare(busy[b], busy[a]) })
	count := 0.0
	for _, core := range cores[:min(4, len(cores))] {
		if busy[core] < busy[cores[0]]/2 {
			break
		}
		if kilohertz, found := number(p.root, "sys/devices/system/cpu/cpu"+strconv.FormatInt(core, 10), "cpufreq/scaling_cur_freq"); found {
			hertz, count = hertz+1000*float64(kilohertz), count+1
		}
	}
	return hertz / count, count > 0
}

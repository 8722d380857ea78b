package symptoms

import (
	"math"

	"gatehouse/warehouse/result/signals"
)

// The troubles that a symptom can point to.
const (
	CPULoad        = "cpu_load"
	CPUSteal       = "cpu_steal"
	CPUQuota       = "cpu_quota"
	CPUClock       = "cpu_clock"
	MemoryPressure = "memory_pressure"
	Storage        = "storage"
	GPUThrottling  = "gpu_throttling"
	GPUPowerCap    = "gpu_power_cap"
	GPUClock       = "gpu_clock"
	GPUNeighbour   = "gpu_neighbour"
	GPULink        = "gpu_link"
	GPUFault       = "gpu_fault"
	MemoryGrowth   = "memory_growth"
	DataLoader     = "data_loader"
	PacketLoss     = "packet_loss"
	BadLink        = "bad_link"
	Congestion     = "congestion"
	Topology       = "topology"
	RDMATuning     = "rdma_tuning"
	SRIOVLimit     = "sriov_limit"
	SlowRank       = "slow_rank"
	MoreTraffic    = "more_traffic"
)

// TakesMemory reports whether a trouble could leave a benchmark short of memory.
func TakesMemory(trouble string) bool { return trouble == GPUNeighbour || trouble == MemoryPressure }

// test says whether a value is out of the ordinary. usual has no runs where nothing is known.
type test func(value float64, usual spread) bool

// above passes a value that is trouble by itself, unless it is within a factor, or that much, of the usual.
func above(least, factor float64) test {
	return func(value float64, usual spread) bool { return value >= max(usual.high+least, usual.high*factor) }
}

// share is above for a share of time, which has less room to rise the nearer it is to all of it.
func share(least float64) test {
	return func(value float64, usual spread) bool {
		return value >= usual.high+max(least, min(usual.high, 1-usual.high)/3)
	}
}

// grew is above for a figure that means nothing without a usual one.
func grew(least, factor float64) test {
	return func(value float64, usual spread) bool { return usual.runs > 0 && above(least, factor)(value, usual) }
}

func fell(by float64) test {
	return func(value float64, usual spread) bool { return usual.low > 0 && value <= usual.low*(1-by) }
}

func newOrLower(value float64, usual spread) bool { return usual.runs == 0 || value < usual.low }

func moved(value float64, usual spread) bool {
	return usual.runs > 0 && (value < usual.low || value > usual.high)
}

type rule struct {
	trouble string
	gauge   *gauge
	unusual test
	// disturbs says that it spoils a measurement, unless the code is to blame.
	disturbs bool
	blame    activity
	// followsWork marks a figure that differs from benchmark to benchmark, so that only whole runs compare.
	followsWork bool
	only        func(v View, source string) bool
	// slows estimates the factor by which it slows work down. Nil is no limit.
	slows func(v View, n *Norm, r Reading) float64
	// measured says that slows reads the effect itself, and so needs less leeway.
	measured bool
}

// activity returns the rise in the code's own work that explains a symptom, if there is one.
type activity func(work View, n *Norm, source string) *Reading

func rise(g *gauge, more test) activity {
	return func(work View, n *Norm, source string) *Reading {
		value, known := g.at(work, source)
		if usual := n.of(g, source, false); known && more(value, usual) {
			return new(g.reading(source, value, usual))
		}
		return nil
	}
}

var (
	// With the same cooling, a card is hotter only if it draws more.
	morePower  = rise(power, grew(10, 1.05))
	moreMemory = rise(ownMemory, moreOwnMemory)

	moreOwnMemory = grew(256<<20, 1.2)
)

// moreTraffic goes by the total, where that is known. Loss adds to the total too,
// by what is sent again. TCP counts that, and otherwise the link carries less a second.
func moreTraffic(work View, n *Norm, source string) *Reading {
	resending := work.resending(source)
	if untimed(work, source) || n.of(volume, source, false).runs == 0 {
		return rise(traffic, grew(100e3, 1.2*resending))(work, n, source)
	}
	if rate, _ := traffic.at(work, source); fell(0.2)(rate, n.of(traffic, source, false)) {
		return nil
	}
	return rise(volume, grew(1e6, 1.3*resending))(work, n, source)
}

func untimed(v View, source string) bool {
	_, known := volume.at(v, source)
	return !known
}

// Rates of events swing widely from run to run.
const rateFactor = 3

// A single event in a run of any length gives more than this rate.
const anyEvent = 1e-6

var rules = []rule{
	{trouble: CPULoad, gauge: signal(signals.CPUContention), unusual: share(0.1), disturbs: true},
	{trouble: CPULoad, gauge: othersShare, unusual: share(0.25), disturbs: true, slows: withoutWaiting},
	{trouble: CPUSteal, gauge: signal(signals.CPUSteal), unusual: share(0.05), disturbs: true, slows: byTimeLost},
	{trouble: MemoryPressure, gauge: signal(signals.MemoryPressure), unusual: share(0.05), disturbs: true, blame: moreMemory},
	{trouble: MemoryPressure, gauge: signal(signals.Swapping), unusual: above(1000, rateFactor), disturbs: true, blame: moreMemory},
	{trouble: CPUQuota, gauge: signal(signals.CPUThrottled), unusual: grew(0.2, 1.5), followsWork: true},
	{trouble: CPUClock, gauge: signal(signals.CPUFrequency), unusual: fell(0.1), followsWork: true},
	{trouble: Storage, gauge: signal(signals.IOPressure), unusual: grew(0.2, 2), followsWork: true},

	{trouble: GPUThrottling, gauge: signal(signals.ThermalThrottle), unusual: share(0.05), disturbs: true, blame: morePower, slows: byClock, measured: true},
	{trouble: GPUThrottling, gauge: signal(signals.HardwareThrottle), unusual: share(0.05), disturbs: true, blame: morePower},
	{trouble: GPUThrottling, gauge: signal(signals.Temperature), unusual: grew(10, 1), followsWork: true, blame: morePower},
	{trouble: GPUPowerCap, gauge: signal(signals.PowerLimit), unusual: fell(0.05), disturbs: true, slows: byRatio},
	{trouble: GPUPowerCap, gauge: signal(signals.PowerThrottle), unusual: grew(0.3, 1), followsWork: true, blame: morePower},
	{trouble: GPUClock, gauge: smClock, unusual: fell(0.05), followsWork: true},
	{trouble: GPUClock, gauge: signal(signals.MemoryClock), unusual: fell(0.05), followsWork: true},
	{trouble: GPUNeighbour, gauge: signal(signals.OtherUtilization), unusual: share(0.05), disturbs: true},
	{trouble: GPUNeighbour, gauge: when(signals.OtherProcesses, neighboursUnmetered), unusual: above(0.3, 1), disturbs: true},
	{trouble: GPUNeighbour, gauge: when(signals.GPUMemoryBefore, neighboursUnmetered), unusual: grew(1<<30, 1), disturbs: true},
	{trouble: GPUNeighbour, gauge: signal(signals.OtherGPUMemory), unusual: above(1<<30, 1.5)},
	{trouble: GPULink, gauge: when(signals.PCIeWidth, isGPU), unusual: fell(0.2), disturbs: true, slows: byRatio},
	{trouble: GPULink, gauge: signal(signals.PCIeGeneration), unusual: fell(0.15), disturbs: true, slows: byGeneration},
	{trouble: GPULink, gauge: signal(signals.NVLinks), unusual: fell(0.04), disturbs: true},
	{trouble: GPULink, gauge: signal(signals.NVLinkErrors), unusual: above(1, rateFactor), disturbs: true},
	{trouble: GPULink, gauge: signal(signals.PCIeReplays), unusual: above(10, rateFactor), disturbs: true},
	{trouble: GPUFault, gauge: signal(signals.ECCUncorrected), unusual: above(anyEvent, rateFactor), disturbs: true},
	{trouble: GPUFault, gauge: signal(signals.GPULost), unusual: above(anyEvent, 1), disturbs: true},
	{trouble: GPUFault, gauge: signal(signals.ECCCorrected), unusual: above(1, rateFactor)},
	{trouble: MemoryGrowth, gauge: ownGPUMemory, unusual: grew(256<<20, 1.1), followsWork: true},
	{trouble: MemoryGrowth, gauge: ownMemory, unusual: moreOwnMemory, followsWork: true},

	{trouble: PacketLoss, gauge: tcpLoss, unusual: above(0.005, rateFactor), disturbs: true, blame: moreTraffic},
	{trouble: PacketLoss, gauge: dropShare, unusual: above(0.001, rateFactor), disturbs: true, blame: moreTraffic},
	{trouble: PacketLoss, gauge: signal(signals.RDMARetransmits), unusual: above(1, rateFactor), disturbs: true, blame: moreTraffic},
	{trouble: PacketLoss, gauge: signal(signals.OutOfSequence), unusual: above(10, rateFactor), disturbs: true, blame: moreTraffic},
	{trouble: BadLink, gauge: signal(signals.LinkErrors), unusual: above(1, rateFactor), disturbs: true},
	{trouble: BadLink, gauge: signal(signals.LinkDowns), unusual: above(anyEvent, rateFactor), disturbs: true},
	{trouble: BadLink, gauge: fact(signals.LinkRate), unusual: fell(0.1), disturbs: true, slows: byRatio},
	{trouble: BadLink, gauge: &gauge{signal: signals.PCIeWidth, sameSource: true}, only: isNIC, unusual: fell(0.2), disturbs: true, slows: byRatio},
	{trouble: Congestion, gauge: signal(signals.ECNMarked), unusual: above(100, rateFactor), disturbs: true, blame: moreTraffic},
	{trouble: Congestion, gauge: signal(signals.CNPHandled), unusual: above(100, rateFactor), disturbs: true, blame: moreTraffic},
	{trouble: Congestion, gauge: signal(signals.PausesReceived), unusual: above(100, rateFactor), disturbs: true, blame: moreTraffic},
	{trouble: Congestion, gauge: signal(signals.TransmitWait), unusual: above(1e6, rateFactor), disturbs: true, blame: moreTraffic},
	{trouble: Topology, gauge: fact(signals.NUMANode), unusual: moved},
	{trouble: Topology, gauge: rdmaShare, unusual: fell(0.5), followsWork: true},
	{trouble: Topology, gauge: linkShare, unusual: grew(0.3, 1), followsWork: true},
	{trouble: RDMATuning, gauge: signal(signals.CNPIgnored), unusual: above(1, rateFactor)},
	{trouble: RDMATuning, gauge: pausesWithoutECN, unusual: above(100, rateFactor)},
	{trouble: RDMATuning, gauge: signal(signals.PausesSent), unusual: above(100, rateFactor), blame: moreTraffic},
	{trouble: RDMATuning, gauge: signal(signals.NotReady), unusual: above(1, rateFactor)},
	{trouble: RDMATuning, gauge: signal(signals.Oversize), unusual: above(0.1, rateFactor)},
	{trouble: RDMATuning, gauge: fact(signals.MTU), unusual: moved},
	{trouble: SRIOVLimit, gauge: fact(signals.VirtualFunction), unusual: grew(0.5, 1)},
	{trouble: SRIOVLimit, gauge: fact(signals.SharedFunctions), unusual: grew(0.5, 1)},
	{trouble: SRIOVLimit, gauge: fact(signals.RateLimit), only: atRateLimit, unusual: newOrLower, disturbs: true},
	{trouble: SRIOVLimit, gauge: peakSent, only: atRoundRate, unusual: fell(0.15)},
	{trouble: DataLoader, gauge: dataShare, unusual: grew(0.05, 1)},
	{trouble: SlowRank, gauge: rankLag, unusual: above(0.2, 1.5)},
	{trouble: MoreTraffic, gauge: volume, unusual: grew(10e6, 1.3), followsWork: true},
	{trouble: MoreTraffic, gauge: traffic, only: untimed, unusual: grew(1e6, 1.2), followsWork: true},
}

func byTimeLost(_ View, _ *Norm, r Reading) float64 { return 1 / max(1-r.Value, 0) }

func byRatio(_ View, _ *Norm, r Reading) float64 { return *r.Usual / max(r.Value, 0) }

func byGeneration(_ View, _ *Norm, r Reading) float64 { return math.Exp2(*r.Usual - r.Value) }

func byClock(v View, n *Norm, r Reading) float64 {
	clock, known := v.at(r.Source, signals.SMClock)
	if usual := n.of(smClock, r.Source, true); known && usual.runs > 0 && clock > 0 {
		return max(usual.median/clock, 1)
	}
	return math.Inf(1)
}

// withoutWaiting leaves out the wait for cores, which has a rule of its own where it is measured.
func withoutWaiting(v View, _ *Norm, r Reading) float64 {
	if _, known := v.at(r.Source, signals.CPUContention); known {
		return 1
	}
	return math.Inf(1)
}

package symptoms

import (
	"math"

	"gatehouse/warehouse/result/signals"
)

// The problems that a symptom can point to.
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

// TakesMemory reports whether a problem could leave a benchmark short of memory.
func TakesMemory(problem string) bool { return problem == GPUNeighbour || problem == MemoryPressure }

// criterion says whether a value is out of the ordinary. usual has no runs where nothing is known.
type criterion func(value float64, usual spread) bool

// above passes a value that is a problem by itself, unless it is within a factor, or that much, of the usual.
func above(least, factor float64) criterion {
	return func(value float64, usual spread) bool { return value >= max(usual.high+least, usual.high*factor) }
}

// share is above for a share of time, which has less room to rise the nearer it is to all of it.
func share(least float64) criterion {
	return func(value float64, usual spread) bool {
		return value >= usual.high+max(least, min(usual.high, 1-usual.high)/3)
	}
}

// grew is above for a figure that means nothing without a usual one.
func grew(least, factor float64) criterion {
	return func(value float64, usual spread) bool { return usual.runs > 0 && above(least, factor)(value, usual) }
}

func fell(by float64) criterion {
	return func(value float64, usual spread) bool { return usual.low > 0 && value <= usual.low*(1-by) }
}

func newOrLower(value float64, usual spread) bool { return usual.runs == 0 || value < usual.low }

func moved(value float64, usual spread) bool {
	return usual.runs > 0 && (value < usual.low || value > usual.high)
}

type rule struct {
	problem string
	gauge   *gauge
	unusual criterion
	// disturbs says that it spoils a measurement, unless the code brought it on itself.
	disturbs bool
	ownCause activity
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

func rise(g *gauge, more criterion) activity {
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
	morePower  = rise(power, grew(moreWatts, powerFactor))
	moreMemory = rise(ownMemory, moreOwnMemory)

	moreOwnMemory = grew(memoryGrew, memoryFactor)
)

// moreTraffic goes by the total, where that is known. Loss adds to the total too,
// by what is sent again. TCP counts that, and otherwise the link carries less a second.
func moreTraffic(work View, n *Norm, source string) *Reading {
	resending := work.resending(source)
	if untimed(work, source) || n.of(volume, source, false).runs == 0 {
		return rise(traffic, grew(idleLink, trafficFactor*resending))(work, n, source)
	}
	if rate, _ := traffic.at(work, source); fell(trafficRateFell)(rate, n.of(traffic, source, false)) {
		return nil
	}
	return rise(volume, grew(busyLink, volumeFactor*resending))(work, n, source)
}

func untimed(v View, source string) bool {
	_, known := volume.at(v, source)
	return !known
}

var rules = []rule{
	{problem: CPULoad, gauge: signal(signals.CPUContention), unusual: share(waitingForCores), disturbs: true},
	{problem: CPULoad, gauge: othersShare, unusual: share(othersCores), disturbs: true, slows: withoutWaiting},
	{problem: CPUSteal, gauge: signal(signals.CPUSteal), unusual: share(lostTime), disturbs: true, slows: byTimeLost},
	{problem: MemoryPressure, gauge: signal(signals.MemoryPressure), unusual: share(lostTime), disturbs: true, ownCause: moreMemory},
	{problem: MemoryPressure, gauge: signal(signals.Swapping), unusual: above(steadySwapping, rateFactor), disturbs: true, ownCause: moreMemory},
	{problem: CPUQuota, gauge: signal(signals.CPUThrottled), unusual: grew(stalled, unsteadyFactor), followsWork: true},
	{problem: CPUClock, gauge: signal(signals.CPUFrequency), unusual: fell(cpuClockFell), followsWork: true},
	{problem: Storage, gauge: signal(signals.IOPressure), unusual: grew(stalled, storageFactor), followsWork: true},

	{problem: GPUThrottling, gauge: signal(signals.ThermalThrottle), unusual: share(lostTime), disturbs: true, ownCause: morePower, slows: byClock, measured: true},
	{problem: GPUThrottling, gauge: signal(signals.HardwareThrottle), unusual: share(lostTime), disturbs: true, ownCause: morePower},
	{problem: GPUThrottling, gauge: signal(signals.Temperature), unusual: grew(hotter, anyFactor), followsWork: true, ownCause: morePower},
	{problem: GPUPowerCap, gauge: signal(signals.PowerLimit), unusual: fell(gpuSettingFell), disturbs: true, slows: byRatio},
	{problem: GPUPowerCap, gauge: signal(signals.PowerThrottle), unusual: grew(atPowerCap, anyFactor), followsWork: true, ownCause: morePower},
	{problem: GPUClock, gauge: smClock, unusual: fell(gpuSettingFell), followsWork: true},
	{problem: GPUClock, gauge: signal(signals.MemoryClock), unusual: fell(gpuSettingFell), followsWork: true},
	{problem: GPUNeighbour, gauge: signal(signals.OtherUtilization), unusual: share(lostTime), disturbs: true},
	{problem: GPUNeighbour, gauge: when(signals.OtherProcesses, neighboursUnmetered), unusual: above(neighbourPresent, anyFactor), disturbs: true},
	{problem: GPUNeighbour, gauge: when(signals.GPUMemoryBefore, neighboursUnmetered), unusual: grew(neighbourMemory, anyFactor), disturbs: true},
	{problem: GPUNeighbour, gauge: signal(signals.OtherGPUMemory), unusual: above(neighbourMemory, unsteadyFactor)},
	{problem: GPULink, gauge: when(signals.PCIeWidth, isGPU), unusual: fell(lanesLost), disturbs: true, slows: byRatio},
	{problem: GPULink, gauge: signal(signals.PCIeGeneration), unusual: fell(generationLost), disturbs: true, slows: byGeneration},
	{problem: GPULink, gauge: signal(signals.NVLinks), unusual: fell(nvLinkLost), disturbs: true},
	{problem: GPULink, gauge: signal(signals.NVLinkErrors), unusual: above(steadyErrors, rateFactor), disturbs: true},
	{problem: GPULink, gauge: signal(signals.PCIeReplays), unusual: above(steadyRetries, rateFactor), disturbs: true},
	{problem: GPUFault, gauge: signal(signals.ECCUncorrected), unusual: above(anyEvent, rateFactor), disturbs: true},
	{problem: GPUFault, gauge: signal(signals.GPULost), unusual: above(anyEvent, anyFactor), disturbs: true},
	{problem: GPUFault, gauge: signal(signals.ECCCorrected), unusual: above(steadyErrors, rateFactor)},
	{problem: MemoryGrowth, gauge: ownGPUMemory, unusual: grew(memoryGrew, gpuMemoryFactor), followsWork: true},
	{problem: MemoryGrowth, gauge: ownMemory, unusual: moreOwnMemory, followsWork: true},

	{problem: PacketLoss, gauge: tcpLoss, unusual: above(segmentsResent, rateFactor), disturbs: true, ownCause: moreTraffic},
	{problem: PacketLoss, gauge: dropShare, unusual: above(packetsDropped, rateFactor), disturbs: true, ownCause: moreTraffic},
	{problem: PacketLoss, gauge: signal(signals.RDMARetransmits), unusual: above(steadyErrors, rateFactor), disturbs: true, ownCause: moreTraffic},
	{problem: PacketLoss, gauge: signal(signals.OutOfSequence), unusual: above(steadyRetries, rateFactor), disturbs: true, ownCause: moreTraffic},
	{problem: BadLink, gauge: signal(signals.LinkErrors), unusual: above(steadyErrors, rateFactor), disturbs: true},
	{problem: BadLink, gauge: signal(signals.LinkDowns), unusual: above(anyEvent, rateFactor), disturbs: true},
	{problem: BadLink, gauge: fact(signals.LinkRate), unusual: fell(linkRateFell), disturbs: true, slows: byRatio},
	{problem: BadLink, gauge: fact(signals.PCIeWidth), only: isNIC, unusual: fell(lanesLost), disturbs: true, slows: byRatio},
	{problem: Congestion, gauge: signal(signals.ECNMarked), unusual: above(steadyFlowControl, rateFactor), disturbs: true, ownCause: moreTraffic},
	{problem: Congestion, gauge: signal(signals.CNPHandled), unusual: above(steadyFlowControl, rateFactor), disturbs: true, ownCause: moreTraffic},
	{problem: Congestion, gauge: signal(signals.PausesReceived), unusual: above(steadyFlowControl, rateFactor), disturbs: true, ownCause: moreTraffic},
	{problem: Congestion, gauge: signal(signals.TransmitWait), unusual: above(steadyWaiting, rateFactor), disturbs: true, ownCause: moreTraffic},
	{problem: Topology, gauge: fact(signals.NUMANode), unusual: moved},
	{problem: Topology, gauge: rdmaShare, unusual: fell(leftRDMA), followsWork: true},
	{problem: Topology, gauge: linkShare, unusual: grew(trafficMoved, anyFactor), followsWork: true},
	{problem: RDMATuning, gauge: signal(signals.CNPIgnored), unusual: above(steadyErrors, rateFactor)},
	{problem: RDMATuning, gauge: pausesWithoutECN, unusual: above(steadyFlowControl, rateFactor)},
	{problem: RDMATuning, gauge: signal(signals.PausesSent), unusual: above(steadyFlowControl, rateFactor), ownCause: moreTraffic},
	{problem: RDMATuning, gauge: signal(signals.NotReady), unusual: above(steadyErrors, rateFactor)},
	{problem: RDMATuning, gauge: signal(signals.Oversize), unusual: above(rareEvents, rateFactor)},
	{problem: RDMATuning, gauge: fact(signals.MTU), unusual: moved},
	{problem: SRIOVLimit, gauge: fact(signals.VirtualFunction), unusual: grew(switchedOn, anyFactor)},
	{problem: SRIOVLimit, gauge: fact(signals.SharedFunctions), unusual: grew(switchedOn, anyFactor)},
	{problem: SRIOVLimit, gauge: fact(signals.RateLimit), only: atRateLimit, unusual: newOrLower, disturbs: true},
	{problem: SRIOVLimit, gauge: peakSent, only: atRoundRate, unusual: fell(peakRateFell)},
	{problem: DataLoader, gauge: dataShare, unusual: grew(lostTime, anyFactor)},
	{problem: SlowRank, gauge: rankLag, unusual: above(rankBehind, unsteadyFactor)},
	{problem: MoreTraffic, gauge: volume, unusual: grew(heavyVolume, volumeFactor), followsWork: true},
	{problem: MoreTraffic, gauge: traffic, only: untimed, unusual: grew(busyLink, trafficFactor), followsWork: true},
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

package symptoms

import (
	"cmp"
	"slices"

	"gatehouse/internal/stats"
	"gatehouse/warehouse/result/signals"
)

// gauge is a recorded signal, or a figure that is worked out from some.
type gauge struct {
	signal      string // whose sources it is read from
	name, label string // of a figure that is worked out; the name ends in its unit
	read        func(v View, source string) (float64, bool)
	sameSource  bool // it describes one card or link, and no other can stand in
}

func signal(name string) *gauge { return &gauge{signal: name} }
func fact(name string) *gauge   { return &gauge{signal: name, sameSource: true} }

func (g *gauge) at(v View, source string) (float64, bool) {
	if g.read != nil {
		return g.read(v, source)
	}
	return v.at(source, g.signal)
}

func (g *gauge) reading(source string, value float64, usual spread) Reading {
	about, _ := signals.Describe(g.signal)
	r := Reading{Source: source, Signal: cmp.Or(g.name, g.signal), Label: cmp.Or(g.label, about.Label), Value: value}
	if usual.runs > 0 {
		r.Usual = &usual.median
	}
	return r
}

func peakOf(name, label string) *gauge {
	return &gauge{signal: name, label: label, read: func(v View, source string) (float64, bool) { return v.peak().at(source, name) }}
}

// when reads a signal only where a condition holds.
func when(name string, holds func(v View, source string) bool) *gauge {
	return &gauge{signal: name, read: func(v View, source string) (float64, bool) {
		value, known := v.at(source, name)
		return value, known && holds(v, source)
	}}
}

// neighboursUnmetered is false where the driver tells what the neighbours did: then their mere presence is no problem.
func neighboursUnmetered(v View, source string) bool {
	_, known := v.at(source, signals.OtherUtilization)
	return !known
}

func isGPU(_ View, source string) bool {
	_, is := signals.GPUIndex(source)
	return is
}

func isNIC(v View, source string) bool { return !isGPU(v, source) }

var (
	// The time that a run spends starting up dilutes a mean, but neither a peak nor a total.
	power     = peakOf(signals.Power, "peak power")
	ownMemory = peakOf(signals.OwnMemory, "the job's peak memory")
	peakSent  = peakOf(signals.TransmitBytes, "the peak of traffic sent")
	volume    = &gauge{signal: signals.TransmitBytes, name: "traffic_bytes", label: "the run's traffic", read: func(v View, source string) (float64, bool) {
		rate, known := v.traffic(source)
		seconds, timed := v.at(signals.Host, signals.Duration)
		return rate * seconds, known && timed
	}}

	smClock = signal(signals.SMClock)
	traffic = &gauge{signal: signals.TransmitBytes, name: "traffic_bytes_per_second", label: "traffic", read: View.traffic}

	peakTraffic = &gauge{signal: signals.TransmitBytes, sameSource: true, read: func(v View, source string) (float64, bool) { return v.peak().traffic(source) }}

	// Others need not take the suite's own cores to slow it: they share caches, memory and hyperthreads.
	othersShare = &gauge{signal: signals.OtherCPU, name: "other_cpu_ratio", label: "other processes' share of the cores",
		read: func(v View, source string) (float64, bool) {
			others, known := v.at(source, signals.OtherCPU)
			own, ownKnown := v.at(source, signals.OwnCPU)
			inUse, inUseKnown := v.at(source, signals.CPUBusy)
			if others < leastOtherCores {
				return 0, known
			}
			return inUse * others / (max(own, 0) + others), ownKnown && inUseKnown
		}}

	ownGPUMemory = &gauge{signal: signals.GPUMemory, label: "peak GPU memory", read: func(v View, source string) (float64, bool) {
		used, known := v.peak().at(source, signals.GPUMemory)
		before, _ := v.at(source, signals.GPUMemoryBefore)
		others, _ := v.peak().at(source, signals.OtherGPUMemory)
		return used - max(before, others), known
	}}

	tcpLoss = &gauge{signal: signals.Retransmits, name: "retransmit_ratio", label: "the share of TCP segments sent again",
		read: func(v View, source string) (float64, bool) {
			again, known := v.at(source, signals.Retransmits)
			sent, sentKnown := v.at(source, signals.Segments)
			if again < leastRetransmits || sent < leastSegments {
				return 0, known && sentKnown
			}
			return again / (again + sent), true
		}}

	dropShare = &gauge{signal: signals.Drops, name: "drop_ratio", label: "the share of packets dropped", read: func(v View, source string) (float64, bool) {
		drops, known := v.at(source, signals.Drops)
		sent, sentKnown := v.at(source, signals.TransmitPackets)
		received, receivedKnown := v.at(source, signals.ReceivePackets)
		if drops < leastDrops {
			return 0, known
		}
		return drops / (drops + sent + received), sentKnown || receivedKnown
	}}

	// ECN is meant to slow senders before a switch has to pause the link.
	pausesWithoutECN = &gauge{signal: signals.PausesReceived, label: "the rate of pause frames with no ECN at work", read: func(v View, source string) (float64, bool) {
		ports := v.telemetry.sources[signals.CNPHandled]
		if slices.ContainsFunc(ports, func(port string) bool {
			notices, _ := v.at(port, signals.CNPHandled)
			return notices >= leastNotices
		}) {
			return 0, true
		}
		pauses, known := v.at(source, signals.PausesReceived)
		return pauses, known && len(ports) > 0
	}}

	rdmaShare = &gauge{signal: signals.TransmitBytes, name: "rdma_traffic_ratio", label: "the share of traffic that went by RDMA", sameSource: true,
		read: func(v View, source string) (float64, bool) {
			all, rdma := v.totalTraffic()
			return rdma / max(all, 1), all >= heavyTraffic && !v.isRDMA(source)
		}}

	linkShare = &gauge{signal: signals.TransmitBytes, name: "link_traffic_ratio", label: "the link's share of all traffic", sameSource: true,
		read: func(v View, source string) (float64, bool) {
			all, _ := v.totalTraffic()
			own, known := v.traffic(source)
			return own / max(all, 1), known && all >= heavyTraffic
		}}

	// A share, so that a machine which slows everything alike does not point to the loader.
	dataShare = &gauge{signal: signals.DataWait, name: "data_wait_ratio", label: "the share of a step spent waiting for data", read: func(v View, source string) (float64, bool) {
		waited, known := v.at(source, signals.DataWait)
		step, _ := v.at("rank0", signals.StepTime)
		return waited / step, known && step > 0
	}}

	// Whole steps take every rank equally long, since they wait for each other.
	rankLag = &gauge{signal: signals.ComputeTime, name: "compute_lag_ratio", label: "compute time beyond the other ranks'", read: func(v View, source string) (float64, bool) {
		var others []float64
		for _, rank := range v.telemetry.sources[signals.ComputeTime] {
			if seconds, known := v.at(rank, signals.ComputeTime); known && rank != source && seconds > 0 {
				others = append(others, seconds)
			}
		}
		own, known := v.at(source, signals.ComputeTime)
		if len(others) == 0 {
			return 0, false
		}
		return max(own/stats.Median(others)-1, 0), known
	}}
)

// Under these a gauge reads zero. All but the first are rates a second.
const (
	leastOtherCores  = 0.5 // a host's own daemons use less
	leastRetransmits = 0.5 // with fewer of either, one retransmit on an idle host is a large share
	leastSegments    = 20
	leastDrops       = 5 // a host drops a few packets of protocols that it does not speak
	leastNotices     = 1 // of congestion, which show that ECN is at work
)

// In bytes a second.
const (
	idleLink     = 100e3 // a runner's own chatter
	heavyTraffic = 10e6  // more than its housekeeping
)

func atRateLimit(v View, source string) bool {
	limit, _ := v.at(source, signals.RateLimit)
	peak, _ := v.peak().at(source, signals.TransmitBytes)
	const near = 0.8 // readings average over the pauses between bursts
	return peak >= near*limit
}

// atRoundRate reports whether a virtual function sent steadily at just under a
// rate that someone would set. A guest cannot read the limit itself.
func atRoundRate(v View, source string) bool {
	const (
		gigabit = 125e6 // in bytes
		steady  = 0.9   // the least mean, as a share of the peak
		// Headers keep the peak a little under the limit, and sampling may put it just over.
		justUnder, justOver = 0.94, 1.01
	)
	roundGigabits := []float64{0.1, 0.5, 1, 2, 2.5, 5, 10, 12.5, 20, 25, 40, 50, 100, 200}
	virtual, _ := v.at(source, signals.VirtualFunction)
	sent, _ := v.at(source, signals.TransmitBytes)
	peak, _ := v.peak().at(source, signals.TransmitBytes)
	return virtual > 0 && sent >= steady*peak && slices.ContainsFunc(roundGigabits, func(limit float64) bool {
		return peak >= justUnder*limit*gigabit && peak <= justOver*limit*gigabit
	})
}

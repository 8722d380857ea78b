package signals

import (
	"maps"
	"slices"
)

// Trouble says which way a signal moves when something is wrong.
type Trouble int

// A Fact describes the hardware and is not expected to move. Activity follows
// the work itself, so that a slow step lowers it whatever the cause.
const (
	Fact Trouble = iota
	Activity
	WhenHigh
	WhenLow
)

// About describes a signal.
type About struct {
	Part    string // "host", "gpu", "nic" or "tcp"; empty for both a GPU and a NIC
	Label   string // for a sentence
	Trouble Trouble
	// Notable is the smallest difference that is worth a word, in the signal's unit.
	Notable float64
	Meaning string
}

// Describe returns what is known of a signal.
func Describe(signal string) (About, bool) {
	about, known := catalog[signal]
	return about, known
}

// Names lists the signals that Describe knows.
func Names() []string { return slices.Sorted(maps.Keys(catalog)) }

var catalog = map[string]About{
	Duration:       {"host", "length of the run", Fact, 1, "How long the host was watched; a mean rate times this is a count."},
	Canary:         {"host", "time for a fixed piece of work", Fact, 1e-4, "How long the host took for the same computing and memory traffic as ever, just before and after the suite."},
	CPUBusy:        {"host", "CPU use", Activity, 0.1, "Busy share of the cores that the suite may use."},
	CPUSteal:       {"host", "CPU steal", WhenHigh, 0.03, "Share of those cores' time that the hypervisor gave to other guests."},
	OwnCPU:         {"host", "the job's CPU use", Activity, 0.3, "Cores used by gatehouse and all that it started."},
	OtherCPU:       {"host", "other processes' CPU use", WhenHigh, 0.5, "Cores used by other processes, among those that the suite may use."},
	CPUWait:        {"host", "waiting for a core", WhenHigh, 0.1, "Share of the suite's runnable time spent waiting for a core, behind anyone, itself included."},
	CPUContention:  {"host", "CPU time lost to other processes", WhenHigh, 0.05, "Share of the suite's time lost waiting for cores that other processes held."},
	CPUThrottled:   {"host", "CPU quota throttling", WhenHigh, 0.05, "Share of periods in which the cgroup used up its CPU quota."},
	CPUFrequency:   {"host", "CPU clock", WhenLow, 200e6, "Clock of the busiest cores."},
	CPUPressure:    {"host", "CPU pressure", WhenHigh, 0.1, "Share of time in which some task on the host waited for a core."},
	MemoryPressure: {"host", "memory pressure", WhenHigh, 0.03, "Share of time in which some task on the host waited for memory."},
	IOPressure:     {"host", "I/O pressure", WhenHigh, 0.05, "Share of time in which some task on the host waited for storage."},
	MemoryFree:     {"host", "available memory", Activity, 1 << 30, "Memory that the host could give without swapping."},
	OwnMemory:      {"host", "the job's memory", Activity, 256 << 20, "Resident memory of the suite's processes, added up. A fork counts as far as it has outgrown its parent."},
	Swapping:       {"host", "swapping", WhenHigh, 100, "Pages swapped in and out."},

	SMClock:          {"gpu", "SM clock", WhenLow, 75e6, "Clock of the multiprocessors, read only while the card is busy."},
	MemoryClock:      {"gpu", "memory clock", WhenLow, 75e6, "Clock of the card's memory, read only while the card is busy."},
	ThermalThrottle:  {"gpu", "thermal throttling", WhenHigh, 0.05, "Share of samples in which heat held the clock down."},
	HardwareThrottle: {"gpu", "hardware slowdown", WhenHigh, 0.05, "Share of samples with a hardware slowdown or the power brake."},
	PowerThrottle:    {"gpu", "time at the power cap", Activity, 0.2, "Share of samples at the power cap, where a busy card may always be."},
	Temperature:      {"gpu", "temperature", WhenHigh, 8, "Temperature of the die."},
	Power:            {"gpu", "power", Activity, 30, "Power drawn, from the energy counter where there is one."},
	PowerLimit:       {"gpu", "power limit", WhenLow, 10, "The power cap in force."},
	Energy:           {"gpu", "energy", Fact, 0, "Energy used in the whole run."},
	GPUMemory:        {"gpu", "GPU memory", Activity, 256 << 20, "Memory in use on the card, by anyone."},
	GPUMemoryBefore:  {"gpu", "GPU memory in use beforehand", Fact, 1 << 30, "Memory in use before the suite began, the driver's own included."},
	GPUMemoryTotal:   {"gpu", "GPU memory size", Fact, 1 << 30, "Memory of the card."},
	Utilization:      {"gpu", "GPU utilisation", Activity, 0.1, "Share of time in which any kernel ran."},
	MemoryBusy:       {"gpu", "GPU memory traffic", Activity, 0.1, "Share of time in which memory was read or written."},
	ECCCorrected:     {"gpu", "corrected ECC errors", WhenHigh, 0.1, "Memory errors that were corrected."},
	ECCUncorrected:   {"gpu", "uncorrected ECC errors", WhenHigh, 1e-6, "Memory errors that could not be corrected."},
	PCIeGeneration:   {"gpu", "PCIe generation", WhenLow, 0.5, "Generation of the PCIe link, read only while the card is busy."},
	PCIeReplays:      {"gpu", "PCIe replays", WhenHigh, 1, "PCIe packets sent again."},
	NVLinks:          {"gpu", "active NVLinks", WhenLow, 0.5, "NVLinks that are up."},
	NVLinkErrors:     {"gpu", "NVLink errors", WhenHigh, 0.5, "CRC errors, replays and recoveries on all NVLinks."},
	OwnProcesses:     {"gpu", "the job's processes on the card", Fact, 0.5, "Compute processes on the card that are the suite's, as far as can be told."},
	OtherProcesses:   {"gpu", "other processes on the card", WhenHigh, 0.3, "Compute processes on the card that are not the suite's."},
	OtherGPUMemory:   {"gpu", "other processes' GPU memory", WhenHigh, 256 << 20, "Memory that those processes hold."},
	OtherUtilization: {"gpu", "other processes' GPU use", WhenHigh, 0.05, "Share of time in which their kernels ran."},
	GPULost:          {"gpu", "loss of the card", WhenHigh, 1e-6, "Share of samples in which the card had fallen off the bus."},

	PCIeWidth:    {"", "PCIe width", WhenLow, 0.5, "Lanes of the PCIe link; on a GPU, read only while it is busy."},
	PCIeMaxWidth: {"", "greatest PCIe width", Fact, 0.5, "Lanes that the device can use."},
	NUMANode:     {"", "NUMA node", Fact, 0.5, "The NUMA node that the device is attached to."},

	ReceiveBytes:    {"nic", "traffic received", Activity, 1e6, "Bytes received."},
	TransmitBytes:   {"nic", "traffic sent", Activity, 1e6, "Bytes sent."},
	ReceivePackets:  {"nic", "packets received", Activity, 1000, "Packets received."},
	TransmitPackets: {"nic", "packets sent", Activity, 1000, "Packets sent."},
	Drops:           {"nic", "dropped packets", WhenHigh, 5, "Packets dropped by the host or the adapter, either way."},
	LinkErrors:      {"nic", "link errors", WhenHigh, 0.1, "CRC, symbol and other errors on the link."},
	LinkDowns:       {"nic", "link flaps", WhenHigh, 1e-6, "Times that the link went down or had to recover."},
	Oversize:        {"nic", "oversize packets", WhenHigh, 0.1, "Packets larger than this end's MTU."},
	PausesReceived:  {"nic", "pause frames received", WhenHigh, 10, "Pause frames received: the network held this host back."},
	PausesSent:      {"nic", "pause frames sent", WhenHigh, 10, "Pause frames sent: this host could not keep up."},
	LinkRate:        {"nic", "link rate", Fact, 1e6, "The rate that the link agreed on."},
	MTU:             {"nic", "MTU", Fact, 1, "MTU of the interface; of a RoCE port, that of its interface."},
	VirtualFunction: {"nic", "SR-IOV virtual function", Fact, 0.5, "1 for an SR-IOV virtual function, 0 for a physical one."},
	SharedFunctions: {"nic", "SR-IOV functions on the adapter", Fact, 0.5, "Virtual functions that share the adapter."},
	RateLimit:       {"nic", "SR-IOV rate limit", Fact, 1e6, "The cap on a virtual function's sending, where it has one and the physical function is in sight."},
	TransmitWait:    {"nic", "waiting to send", WhenHigh, 1e5, "InfiniBand ticks with data waiting and no credit to send it."},
	ECNMarked:       {"nic", "ECN marks", WhenHigh, 10, "RoCE packets that arrived marked as congested."},
	CNPSent:         {"nic", "congestion notices sent", WhenHigh, 10, "RoCE congestion notices sent to senders."},
	CNPHandled:      {"nic", "congestion notices obeyed", WhenHigh, 10, "RoCE congestion notices that slowed this sender."},
	CNPIgnored:      {"nic", "congestion notices ignored", WhenHigh, 1, "RoCE congestion notices ignored, as when congestion control is off."},
	RDMARetransmits: {"nic", "RDMA retransmits", WhenHigh, 1, "Acknowledgement time-outs, adaptive retransmits and sequence NAKs."},
	OutOfSequence:   {"nic", "out-of-sequence packets", WhenHigh, 1, "RDMA packets that arrived out of sequence or twice."},
	NotReady:        {"nic", "receiver-not-ready events", WhenHigh, 1, "RDMA sends that found no receive posted, at either end."},

	Segments:    {"tcp", "TCP segments sent", Activity, 1000, "TCP segments sent, without retransmits."},
	Retransmits: {"tcp", "TCP retransmits", WhenHigh, 3, "TCP segments sent again."},
	Timeouts:    {"tcp", "TCP time-outs", WhenHigh, 0.5, "TCP retransmission time-outs."},
}

// Metric names a signal for Prometheus, after the part of the machine that it is of.
func Metric(source, signal string) (name, help string, known bool) {
	about, known := Describe(signal)
	if _, isGPU := GPUIndex(source); about.Part == "" && isGPU {
		about.Part = "gpu"
	} else if about.Part == "" {
		about.Part = "nic"
	}
	return about.Part + "_" + signal, about.Meaning, known
}

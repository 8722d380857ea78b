// Package signals names what telemetry records, for those who collect it and
// those who read it.
//
// A reading is the mean over the time since the reading of that source and
// signal before it, or since the run began. A signal that never moved has one
// reading, at the end. One that the machine does not offer has none, which is
// not the same as zero.
package signals

import (
	"strconv"
	"strings"
)

// Sources other than these are a GPU, a network interface ("eth0") or an RDMA
// port ("mlx5_0", and "mlx5_0:2" for a second port). In a network namespace that
// the suite entered, an interface and TCP are "veth0@NAME" and "tcp@NAME".
const (
	Host = "host"
	TCP  = "tcp"
)

// GPU is the source for an index into a run's Devices.
func GPU(index int) string { return "gpu" + strconv.Itoa(index) }

// GPUIndex reverses GPU.
func GPUIndex(source string) (index int, isGPU bool) {
	digits, found := strings.CutPrefix(source, "gpu")
	index, err := strconv.Atoi(digits)
	return index, found && err == nil && index >= 0
}

// Namespace divides a source into its own name and its network namespace, which is empty for gatehouse's own.
func Namespace(source string) (name, namespace string) {
	name, namespace, _ = strings.Cut(source, "@")
	return name, namespace
}

// Signals of the host. Shares of CPU time are of the cores that the suite may use.
const (
	Duration       = "duration_seconds"
	Canary         = "canary_seconds"    // its Condition's Min and Max are the times before and after the suite, in either order
	DataWait       = "data_wait_seconds" // in a step, on the rank that waits longest
	CPUBusy        = "cpu_busy_ratio"
	CPUSteal       = "cpu_steal_ratio"
	OwnCPU         = "own_cpu_cores"
	OtherCPU       = "other_cpu_cores"
	CPUWait        = "cpu_wait_ratio"
	CPUContention  = "cpu_contention_ratio"
	CPUThrottled   = "cpu_throttled_ratio"
	CPUFrequency   = "cpu_frequency_hertz"
	CPUPressure    = "cpu_pressure_ratio"
	MemoryPressure = "memory_pressure_ratio"
	IOPressure     = "io_pressure_ratio"
	MemoryFree     = "memory_available_bytes"
	OwnMemory      = "own_memory_bytes"
	Swapping       = "swap_pages_per_second"
)

// Signals of a GPU.
const (
	SMClock          = "sm_clock_hertz"
	MemoryClock      = "memory_clock_hertz"
	ThermalThrottle  = "throttle_thermal_ratio"
	HardwareThrottle = "throttle_hardware_ratio"
	PowerThrottle    = "throttle_power_cap_ratio"
	Temperature      = "temperature_celsius"
	Power            = "power_watts"
	PowerLimit       = "power_limit_watts"
	Energy           = "energy_joules"
	GPUMemory        = "memory_used_bytes"
	GPUMemoryBefore  = "memory_used_before_bytes"
	GPUMemoryTotal   = "memory_total_bytes"
	Utilization      = "utilization_ratio"
	MemoryBusy       = "memory_busy_ratio"
	ECCCorrected     = "ecc_corrected_per_second"
	ECCUncorrected   = "ecc_uncorrected_per_second"
	PCIeGeneration   = "pcie_generation"
	PCIeReplays      = "pcie_replays_per_second"
	NVLinks          = "nvlink_active_links"
	NVLinkErrors     = "nvlink_errors_per_second"
	OwnProcesses     = "own_processes"
	OtherProcesses   = "other_processes"
	OtherGPUMemory   = "other_memory_bytes"
	OtherUtilization = "other_utilization_ratio"
	GPULost          = "lost_ratio"
)

// Signals of a GPU and of a network adapter alike.
const (
	PCIeWidth    = "pcie_width_lanes"
	PCIeMaxWidth = "pcie_max_width_lanes"
	NUMANode     = "numa_node"
)

// Signals of a network interface or an RDMA port. Counters cover every user of the link.
const (
	ReceiveBytes    = "receive_bytes_per_second"
	TransmitBytes   = "transmit_bytes_per_second"
	ReceivePackets  = "receive_packets_per_second"
	TransmitPackets = "transmit_packets_per_second"
	Drops           = "drops_per_second"
	LinkErrors      = "link_errors_per_second"
	LinkDowns       = "link_downs_per_second"
	Oversize        = "oversize_packets_per_second"
	PausesReceived  = "pauses_received_per_second"
	PausesSent      = "pauses_sent_per_second"
	LinkRate        = "link_rate_bytes_per_second"
	MTU             = "mtu_bytes"
	VirtualFunction = "sriov_virtual_function"
	SharedFunctions = "sriov_functions"
	RateLimit       = "sriov_rate_limit_bytes_per_second"

	TransmitWait    = "transmit_wait_ticks_per_second"
	ECNMarked       = "ecn_marked_per_second"
	CNPSent         = "cnp_sent_per_second"
	CNPHandled      = "cnp_handled_per_second"
	CNPIgnored      = "cnp_ignored_per_second"
	RDMARetransmits = "rdma_retransmits_per_second"
	OutOfSequence   = "out_of_sequence_per_second"
	NotReady        = "receiver_not_ready_per_second"
)

// Signals of TCP, which the kernel counts for a whole network namespace.
const (
	Segments    = "segments_sent_per_second"
	Retransmits = "retransmits_per_second"
	Timeouts    = "timeouts_per_second"
)

// Signals of a rank ("rank0"). In a profile, the source "job" has StepTime.
const (
	StepTime    = "step_seconds"
	ComputeTime = "compute_seconds"
)

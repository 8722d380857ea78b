package cause

import "gatehouse/baselines/symptoms"

// advice is what to say about one of the problems that telemetry can show.
type advice struct {
	kind, summary string
	likelihood    int // where it is no disturbance
	next          string
}

var adviceFor = map[string]advice{
	symptoms.CPULoad:        {"machine", "other load on the machine", suggestive, "Find what else runs on this runner, or give the job cores of its own."},
	symptoms.CPUSteal:       {"machine", "other guests of the hypervisor", suggestive, "Use dedicated cores."},
	symptoms.CPUQuota:       {"machine", "the container's CPU quota", suggestive, "Raise the quota, or use fewer threads."},
	symptoms.CPUClock:       {"machine", "a lower CPU clock", hint, "Check the frequency governor and the cooling."},
	symptoms.MemoryPressure: {"machine", "a shortage of memory", suggestive, "Find what holds the host's memory, and turn swap off."},
	symptoms.Storage:        {"machine", "waiting for storage", hint, "Find what reads and writes, and whether the page cache was cold."},

	symptoms.GPUThrottling: {"gpu", "throttling", hint, "Check the card's cooling and power supply with `nvidia-smi -q -d PERFORMANCE,TEMPERATURE`."},
	symptoms.GPUPowerCap:   {"gpu", "the power cap", suggestive, "Compare the limit and the draw with `nvidia-smi -q -d POWER`."},
	symptoms.GPUClock:      {"gpu", "a lower clock", suggestive, "Look for locked or application clocks with `nvidia-smi -q -d CLOCK`."},
	symptoms.GPUNeighbour:  {"gpu", "a neighbour", suggestive, "Find the other process with `nvidia-smi`, and keep the card for this job."},
	symptoms.GPULink:       {"gpu", "a degraded link", suggestive, "Check it with `gatehouse doctor` and `nvidia-smi nvlink -s`, and reseat the card."},
	symptoms.GPUFault:      {"gpu", "a hardware fault", hint, "Look for Xid errors in `dmesg`, and take the card out of service."},
	symptoms.DataLoader:    {"code", "the data loader", ownDoing, "Look at what the change does to the dataset, its transforms and the loader's workers."},
	symptoms.MemoryGrowth:  {"code", "memory growth", suggestive, "Look for what the change keeps alive or allocates anew on each step."},

	symptoms.PacketLoss:  {"network", "packet loss", suggestive, "Check the link's cable, switch port and firewall rules, at both ends."},
	symptoms.BadLink:     {"network", "a bad link", suggestive, "Check the cable, the transceiver and the switch port."},
	symptoms.Congestion:  {"network", "congestion", suggestive, "Find what else uses the fabric, and whether the ranks' routes share an uplink."},
	symptoms.Topology:    {"network", "another path or placement", suggestive, "Compare `nvidia-smi topo -m`, NCCL_IB_HCA and NCCL_SOCKET_IFNAME with the baseline's runner."},
	symptoms.RDMATuning:  {"network", "mismatched RDMA or link settings", suggestive, "Make MTU, PFC, ECN and the traffic class agree on both hosts and the switch."},
	symptoms.SRIOVLimit:  {"network", "an SR-IOV limit", suggestive, "On the host, check the function's max_tx_rate with `ip link`, and what shares the adapter."},
	symptoms.SlowRank:    {"network", "a straggler", suggestive, "The other ranks wait for it: look at its card, its node and its share of the data."},
	symptoms.MoreTraffic: {"code", "more traffic", suggestive, "Look for what the change sends that the base did not."},
}

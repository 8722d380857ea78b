package cause_test

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gatehouse/gate/cause"
	"gatehouse/warehouse/result"
	"gatehouse/warehouse/result/signals"
)

// state holds values by "source signal".
type state map[string]float64

// healthy is a node that trains on two cards at their power cap, over two RoCE ports with ECN at work.
func healthy() state {
	s := state{"tcp " + signals.Segments: 5000, "tcp " + signals.Retransmits: 1, "eth0 " + signals.TransmitBytes: 2e6}
	add := func(values state, sources ...string) {
		for _, source := range sources {
			for signal, value := range values {
				s[source+" "+signal] = value
			}
		}
	}
	add(state{signals.CPUSteal: 0.01, signals.CPUContention: 0, signals.CPUBusy: 0.3, signals.OwnCPU: 4, signals.OtherCPU: 0.1, signals.CPUFrequency: 3e9,
		signals.MemoryPressure: 0, signals.OwnMemory: 8e9, signals.IOPressure: 0, signals.CPUThrottled: 0, "duration_seconds": 60}, "host")
	add(state{signals.PowerThrottle: 1, signals.Power: 600, signals.PowerLimit: 700, signals.ThermalThrottle: 0, signals.HardwareThrottle: 0,
		signals.SMClock: 1.7e9, signals.Temperature: 70, signals.Utilization: 1, signals.GPUMemory: 40e9, signals.GPUMemoryBefore: 5e8,
		signals.OwnProcesses: 1, signals.OtherProcesses: 0, signals.OtherUtilization: 0, signals.PCIeWidth: 16, signals.NVLinks: 18, signals.ECCUncorrected: 0}, "gpu0", "gpu1")
	add(state{signals.TransmitBytes: 4e9, signals.LinkRate: 25e9, signals.MTU: 9000, signals.NUMANode: 0, signals.CNPHandled: 300, signals.CNPIgnored: 0,
		signals.LinkErrors: 0, signals.RDMARetransmits: 0, signals.PausesReceived: 0, signals.VirtualFunction: 1}, "mlx5_0", "mlx5_1")
	add(state{"compute_seconds": 0.1}, "rank0", "rank1")
	s["rank0 "+signals.StepTime], s["host "+signals.DataWait] = 0.2, 0.02
	return s
}

func runsWith(count int, changes state) []result.Run {
	s, run := healthy(), result.Run{Devices: []result.Device{{}, {}}}
	maps.Copy(s, changes)
	for key, value := range s {
		source, signal, _ := strings.Cut(key, " ")
		run.Telemetry = append(run.Telemetry, result.Reading{Seconds: 60, Source: source, Signal: signal, Value: value})
	}
	return slices.Repeat([]result.Run{run}, count)
}

func summaries(causes []cause.Cause) string {
	var all []string
	for _, c := range causes {
		all = append(all, c.Kind+": "+c.Summary)
	}
	return strings.Join(all, " | ")
}

func TestEachFaultIsNamedAndNothingElse(t *testing.T) {
	for want, fault := range map[string]state{
		"":                                   {"eth0 " + signals.TransmitBytes: 1e3, "eth0 " + signals.LinkErrors: 50}, // on a link that is idle
		"machine: other load on the machine": {"host " + signals.CPUContention: 0.4},
		"machine: other guests of the hypervisor":    {"host " + signals.CPUSteal: 0.2},
		"machine: a shortage of memory":              {"host " + signals.MemoryPressure: 0.3},
		"machine: the container's CPU quota":         {"host " + signals.CPUThrottled: 0.8},
		"machine: a lower CPU clock":                 {"host " + signals.CPUFrequency: 2e9},
		"machine: waiting for storage":               {"host " + signals.IOPressure: 0.6},
		"gpu: throttling on gpu1":                    {"gpu1 " + signals.ThermalThrottle: 0.7, "gpu1 " + signals.SMClock: 1.2e9},
		"gpu: the power cap on gpu0":                 {"gpu0 " + signals.PowerLimit: 400, "gpu0 " + signals.Power: 400, "gpu0 " + signals.SMClock: 1.2e9},
		"gpu: a lower clock on gpu0":                 {"gpu0 " + signals.SMClock: 1.2e9},
		"gpu: a neighbour on gpu0":                   {"gpu0 " + signals.OtherUtilization: 0.4, "gpu0 " + signals.OtherProcesses: 1},
		"gpu: a degraded link on gpu1":               {"gpu1 " + signals.PCIeWidth: 8},
		"gpu: a degraded link on gpu0":               {"gpu0 " + signals.NVLinks: 17},
		"gpu: a hardware fault on gpu0":              {"gpu0 " + signals.ECCUncorrected: 0.02},
		"code: memory growth on gpu0 and gpu1":       {"gpu0 " + signals.GPUMemory: 60e9, "gpu1 " + signals.GPUMemory: 55e9},
		"code: the data loader":                      {"rank0 " + signals.StepTime: 0.3, "host " + signals.DataWait: 0.12},
		"network: packet loss on eth0":               {"tcp " + signals.Retransmits: 200},
		"network: congestion on mlx5_1":              {"mlx5_1 " + signals.CNPHandled: 40000},
		"network: a straggler on rank1":              {"rank1 compute_seconds": 0.2},
		"network: an SR-IOV limit on mlx5_0":         {"mlx5_0 " + signals.RateLimit: 2e9, "mlx5_0 " + signals.TransmitBytes: 1.9e9},
		"network: an SR-IOV limit on mlx5_1":         {"mlx5_1 " + signals.TransmitBytes: 3.1e9}, // 25 Gb/s
		"network: a bad link on mlx5_1":              {"mlx5_1 " + signals.LinkRate: 12.5e9},
		"code: more traffic on mlx5_0 and mlx5_1":    {"host duration_seconds": 90, "eth0 " + signals.TransmitBytes: 1e6},
		"network: another path or placement on eth0": {"eth0 " + signals.TransmitBytes: 1e9, "mlx5_0 " + signals.TransmitBytes: 0, "mlx5_1 " + signals.TransmitBytes: 0},

		"network: another path or placement on mlx5_0":                                        {"mlx5_0 " + signals.NUMANode: 1},
		"network: mismatched RDMA or link settings on mlx5_0":                                 {"mlx5_0 " + signals.MTU: 1500},
		"network: mismatched RDMA or link settings on mlx5_1":                                 {"mlx5_1 " + signals.CNPIgnored: 500},
		"network: a bad link on mlx5_0 | network: packet loss on mlx5_0":                      {"mlx5_0 " + signals.LinkErrors: 30, "mlx5_0 " + signals.RDMARetransmits: 30},
		"network: mismatched RDMA or link settings on mlx5_0 | network: congestion on mlx5_0": {"mlx5_0 " + signals.CNPIgnored: 500, "mlx5_0 " + signals.PausesReceived: 5000},
		"network: congestion on mlx5_1 | network: mismatched RDMA or link settings on mlx5_0": {"mlx5_0 " + signals.MTU: 1500, "mlx5_1 " + signals.PausesReceived: 5000},

		"code: throttling on gpu0, brought on by the job itself":   {"gpu0 " + signals.ThermalThrottle: 0.7, "gpu0 " + signals.Power: 690},
		"code: congestion on mlx5_0, brought on by the job itself": {"mlx5_0 " + signals.CNPHandled: 40000, "mlx5_0 " + signals.TransmitBytes: 8e9},
	} {
		causes := cause.Find(cause.Evidence{Before: runsWith(6, nil), After: runsWith(1, fault)})
		if got := summaries(causes); got != want {
			t.Errorf("%v gave %q, want %q", fault, got, want)
		}
		for _, c := range causes {
			if c.Next == "" || len(c.Figures) == 0 || !strings.Contains(c.Evidence, " was ") && !strings.Contains(c.Evidence, " were ") {
				t.Errorf("%q lacks its evidence or a next step: %+v", want, c)
			}
		}
		if same := cause.Find(cause.Evidence{Before: runsWith(6, fault), After: runsWith(1, fault)}); len(same) > 0 {
			t.Errorf("%v is the rule in the baseline, yet gave %q", fault, summaries(same))
		}
	}
}

func TestEvidenceIsWordsAndData(t *testing.T) {
	after := runsWith(1, state{"rank1 compute_seconds": 0.15})
	after[0].Devices = []result.Device{{Host: "node-a"}, {Host: "node-b"}}
	c := cause.Find(cause.Evidence{Before: runsWith(3, nil), After: after})[0]
	if c.Summary != "a straggler on rank1 of node-b" || c.Evidence != "Compute time beyond the other ranks' on rank1 was 50%, against 0% in the baseline." {
		t.Errorf("got %+v", c)
	}
	if f := c.Figures[0]; f.Source != "rank1" || f.Value < 0.499 || f.Value > 0.501 || *f.Baseline != 0 {
		t.Errorf("got %+v", f)
	}
}

func TestWhatIsSentAgainIsNotTheCodesOwnTraffic(t *testing.T) {
	for retransmits, want := range map[float64]string{3000: "network: packet loss on eth0", 100: "code: packet loss on eth0, brought on by the job itself"} {
		after := runsWith(1, state{"tcp " + signals.Retransmits: retransmits, "eth0 " + signals.TransmitBytes: 3e6})
		if got := summaries(cause.Find(cause.Evidence{Before: runsWith(6, nil), After: after})); got != want {
			t.Errorf("%g retransmits a second gave %q, want %q", retransmits, got, want)
		}
	}
}

func TestALinkThatTheWorkDoesNotUseExplainsNothing(t *testing.T) {
	for name, c := range map[string]struct {
		benchmark        string
		usual, now, rdma float64 // bytes a second
		blamed           bool
	}{
		"the runner's own chatter":       {"step", 50e3, 50e3, 0, false},
		"a management link beside RDMA":  {"step", 400e3, 400e3, 4e9, false},
		"the only link":                  {"step", 400e3, 400e3, 0, true},
		"a link that loss has stalled":   {"step", 1e9, 50e3, 0, true},
		"an operator, with a busy link":  {"torch/bmm", 1e9, 1e9, 0, false},
		"a collective, with a busy link": {"gloo/all_reduce", 1e9, 1e9, 0, true},
	} {
		network := func(count int, traffic, retransmits float64) []result.Run {
			return runsWith(count, state{"eth0 " + signals.TransmitBytes: traffic, "mlx5_0 " + signals.TransmitBytes: c.rdma, "mlx5_1 " + signals.TransmitBytes: c.rdma,
				"tcp " + signals.Segments: 100, "tcp " + signals.Retransmits: retransmits})
		}
		e := cause.Evidence{Series: result.Series{Benchmark: c.benchmark}, Before: network(6, c.usual, 0), After: network(1, c.now, 5)}
		e.After[0].Results = []result.Result{{Series: e.Series}}
		if got := summaries(cause.Find(e)); (got == "network: packet loss on eth0") != c.blamed {
			t.Errorf("%s gave %q", name, got)
		}
	}
}

func TestCountsAreWordedAsPlurals(t *testing.T) {
	after := runsWith(1, state{"gpu0 " + signals.NVLinks: 12, "gpu0 " + signals.PCIeWidth: 8})
	const want = "PCIe width on gpu0 was 8 lanes, against 16 lanes in the baseline; active NVLinks on gpu0 were 12, against 18 in the baseline."
	if got := cause.Find(cause.Evidence{Before: runsWith(3, nil), After: after})[0].Evidence; got != want {
		t.Errorf("got %q", got)
	}
}

func TestNoCauseIsClaimedOnlyForWhatWasWatched(t *testing.T) {
	e := cause.Evidence{Before: runsWith(3, nil), After: runsWith(3, nil), Regressed: true}
	e.After[1] = runsWith(1, state{"host " + signals.IOPressure: 0.6})[0] // in one attempt of three
	if got := summaries(cause.Find(e)); got != "code: the change itself" {
		t.Errorf("got %q", got)
	}
	e.Before = []result.Run{{}}
	if len(cause.Find(e)) > 0 {
		t.Errorf("with no telemetry in the baseline, got %q", summaries(cause.Find(e)))
	}
}

func TestWhatChangedAroundTheCode(t *testing.T) {
	before := map[string]string{"cuda": "12.4", "mpi": "5.0", "variables": "1", "$OMP_NUM_THREADS": "8", "setting:warmup": "5", "partial": "a"}
	after := map[string]string{"cuda": "12.8", "variables": "1", "$NCCL_ALGO": "Tree", "setting:warmup": "0", "partial": "b"}
	evidence := func() (all []string) {
		for _, c := range cause.Find(cause.Evidence{Before: []result.Run{{Environment: before}}, After: []result.Run{{Environment: after}}}) {
			all = append(all, c.Evidence)
		}
		return all
	}
	if got := evidence(); !slices.Equal(got, []string{"cuda went from 12.4 to 12.8.",
		"NCCL_ALGO went from unset to Tree; OMP_NUM_THREADS went from 8 to unset; warmup went from 5 to 0."}) {
		t.Errorf("got %q", got)
	}
	delete(before, "variables")
	if evidence()[1] != "warmup went from 5 to 0." {
		t.Errorf("with variables recorded on one side, got %q", evidence())
	}
}

func TestPatternsAcrossSuites(t *testing.T) {
	sweep := func(powers ...int) (series []result.Series) {
		for _, power := range powers {
			series = append(series, result.Series{Benchmark: "nccl/all_reduce", Params: result.Params{"size": strconv.Itoa(1 << power)}})
		}
		return series
	}
	canary := []result.Series{{Benchmark: "operators/matmul"}, {Benchmark: "operators/memory"}}
	torch := []result.Series{{Benchmark: "torch/add"}, {Benchmark: "torch/bmm"}}
	for want, sides := range map[string][2][]result.Series{
		"pattern: communication":                                   {sweep(10, 20), canary},
		"pattern: latency, not bandwidth":                          {sweep(10, 12), sweep(20, 30)},
		"pattern: bandwidth, not latency | pattern: communication": {sweep(30), slices.Concat(sweep(10, 20), torch)},
		"pattern: PyTorch or its device":                           {torch, canary},
		"machine: the machine":                                     {slices.Concat(sweep(10), torch, canary), nil},
		"":                                                         {sweep(10, 30), sweep(20)},
	} {
		if got := summaries(cause.Find(cause.Evidence{Series: sides[0][0], Slower: sides[0], Unchanged: sides[1]})); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestSizesAreLabelledByTheirEnd(t *testing.T) {
	small, large := []result.Series{{Benchmark: "nccl/all_reduce", Params: result.Params{"size": "8"}}}, []result.Series{{Benchmark: "nccl/all_reduce", Params: result.Params{"size": "1073741824"}}}
	for want, sides := range map[string][2][]result.Series{"the largest size that is slower": {small, large}, "the smallest size that is slower": {large, small}} {
		if got := cause.Find(cause.Evidence{Series: sides[0][0], Slower: sides[0], Unchanged: sides[1]})[0].Figures[0].Label; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

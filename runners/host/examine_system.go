package host

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"golang.org/x/sys/unix"

	"gatehouse/warehouse/result"
	"gatehouse/warehouse/result/signals"
)

func firstLine(path ...string) string {
	text, _ := os.ReadFile(filepath.Join(path...))
	line, _, _ := strings.Cut(string(text), "\n")
	return strings.TrimSpace(line)
}

// ExamineSystem reads the processor's settings and the RDMA ports from the
// sys and dev folders under root.
func (f *Findings) ExamineSystem(root string, hasGPUs bool) {
	governors, _ := filepath.Glob(filepath.Join(root, "sys/devices/system/cpu/cpu[0-9]*/cpufreq/scaling_governor"))
	if i := slices.IndexFunc(governors, func(path string) bool { return firstLine(path) != "performance" }); i >= 0 {
		f.Warn("CPU", fmt.Sprintf("its clock follows the load (governor %s)", firstLine(governors[i])), "cpupower frequency-set -g performance")
	}
	var quota, period float64
	if _, err := fmt.Sscan(firstLine(root, "sys/fs/cgroup/cpu.max"), &quota, &period); err == nil && quota/period < float64(runtime.NumCPU()) {
		f.Warn("CPU", fmt.Sprintf("a quota of %.3g of its %d cores pauses this container in bursts", quota/period, runtime.NumCPU()),
			"give it whole cores instead, as with docker run --cpuset-cpus")
	}
	var shared unix.Statfs_t
	if hasGPUs && unix.Statfs(filepath.Join(root, "dev/shm"), &shared) == nil {
		if size := shared.Blocks * uint64(shared.Bsize); size < 1<<30 {
			f.Warn("/dev/shm", "it holds only "+humanize.IBytes(size)+", and NCCL may need more", "docker run --shm-size=1g")
		}
	}
	f.examinePorts(root)
}

func (f *Findings) examinePorts(root string) {
	ports, _ := filepath.Glob(filepath.Join(root, "sys/class/infiniband/*/ports/*"))
	if len(ports) == 0 {
		f.Lack(Links, "RDMA", "there is no InfiniBand or RoCE port, so NCCL would cross hosts over TCP",
			"nothing, on one host; else load the adapter's driver, and pass /dev/infiniband to the container")
	}
	for _, port := range ports {
		name := filepath.Base(filepath.Dir(filepath.Dir(port))) + ":" + filepath.Base(port)
		if _, state, _ := strings.Cut(firstLine(port, "state"), ": "); state == "ACTIVE" {
			f.Have(Links, name, "%s, %s", firstLine(port, "link_layer"), firstLine(port, "rate"))
		} else {
			f.Lack(Links, name, "the port is "+state, "check its cable and switch, or leave it out with NCCL_IB_HCA")
		}
	}
}

// ExamineLoad takes what was read while gatehouse was idle.
func (f *Findings) ExamineLoad(readings []result.Reading, cores int) {
	latest := map[string]float64{}
	for _, reading := range readings {
		latest[reading.Signal] = reading.Value
	}
	if busy := latest[signals.CPUBusy]; busy > 0.1 && busy*float64(cores) > 0.5 {
		f.Warn("CPU", fmt.Sprintf("other work keeps %.1f of %d cores busy", busy*float64(cores), cores), "stop what top shows, and run one job at a time on this runner")
	}
	if steal := latest[signals.CPUSteal]; steal > 0.02 {
		f.Warn("CPU", fmt.Sprintf("the hypervisor takes %.0f%% of its time for other guests", 100*steal), "use a dedicated machine, or set paired: true")
	}
}

// handicaps are settings meant for debugging, and what each costs.
var handicaps = map[string]string{
	"CUDA_LAUNCH_BLOCKING=1":           "makes every kernel launch wait",
	"PYTORCH_NO_CUDA_MEMORY_CACHING=1": "sends every allocation to the driver",
	"NCCL_P2P_DISABLE=1":               "keeps NCCL off NVLink and peer-to-peer PCIe",
	"NCCL_SHM_DISABLE=1":               "keeps NCCL off shared memory",
	"NCCL_IB_DISABLE=1":                "keeps NCCL off InfiniBand and RoCE",
	"NCCL_DEBUG=TRACE":                 "logs every call",
}

// ExamineSettings looks through variables for any that slow the work down.
func (f *Findings) ExamineSettings(variables []string) {
	for _, variable := range variables {
		if cost, found := handicaps[strings.ToUpper(variable)]; found {
			f.Warn("settings", variable+" "+cost, "unset it, unless that is what you mean to measure")
		}
	}
}

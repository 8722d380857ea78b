package host

import (
	"debug/elf"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/NVIDIA/go-nvml/pkg/nvml"
	"github.com/NVIDIA/go-nvml/pkg/nvml/mock"
	"github.com/google/go-cmp/cmp"

	"gatehouse/internal/testkit/cudatest"
	"gatehouse/warehouse/result"
)

// wantFindings takes the start of each "state subject: detail".
func wantFindings(t *testing.T, found Findings, want ...string) {
	t.Helper()
	var got []string
	for i, f := range found {
		line := f.State + " " + f.Subject + ": " + f.Detail
		if i < len(want) && strings.HasPrefix(line, want[i]) {
			line = want[i]
		}
		got = append(got, line)
		if (f.Fix == "") != (f.State == OK) {
			t.Errorf("%s has the fix %q", line, f.Fix)
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func answer[T any](value T, status nvml.Return) func() (T, nvml.Return) {
	return func() (T, nvml.Return) { return value, status }
}

// examinable is an H100 that is sound, or has every trouble. With a status
// other than success, the driver will not say.
func examinable(troubled bool, status nvml.Return) *mock.Device {
	either := func(sound, bad int) int {
		if troubled {
			return bad
		}
		return sound
	}
	card := gpu("GPU-a").(*mock.Device)
	card.GetMemoryInfoFunc = answer(nvml.Memory{Total: 80 << 30, Used: uint64(either(500<<20, 30<<30))}, status)
	card.GetCudaComputeCapabilityFunc = func() (int, int, nvml.Return) { return 9, 0, status }
	card.GetMaxPcieLinkGenerationFunc = answer(5, status)
	card.GetCurrPcieLinkWidthFunc, card.GetMaxPcieLinkWidthFunc = answer(either(16, 4), status), answer(16, status)
	card.GetNvLinkStateFunc = func(link int) (nvml.EnableState, nvml.Return) {
		if link >= either(18, 0) {
			return 0, nvml.ERROR_INVALID_ARGUMENT
		}
		return nvml.FEATURE_ENABLED, status
	}
	card.GetP2PStatusFunc = func(nvml.Device, nvml.GpuP2PCapsIndex) (nvml.GpuP2PStatus, nvml.Return) {
		return nvml.GpuP2PStatus(either(int(nvml.P2P_STATUS_OK), int(nvml.P2P_STATUS_NOT_SUPPORTED))), status
	}
	card.GetUtilizationRatesFunc = answer(nvml.Utilization{}, status)
	card.GetCurrentClocksEventReasonsFunc = answer(uint64(either(0x1|0x4, 0x20)), status)
	card.GetEnforcedPowerLimitFunc = answer(uint32(either(700_000, 400_000)), status)
	card.GetPowerManagementDefaultLimitFunc = answer(uint32(700_000), status)
	card.GetPersistenceModeFunc = answer(nvml.EnableState(either(1, 0)), status)
	card.GetTotalEccErrorsFunc = func(nvml.MemoryErrorType, nvml.EccCounterType) (uint64, nvml.Return) {
		return uint64(either(0, 2)), status
	}
	return card
}

func examineGPUs(lookup error, devices ...nvml.Device) (found Findings) {
	library := driver(lookup, devices...).(*mock.Interface)
	library.SystemGetCudaDriverVersionFunc = answer(12080, nvml.SUCCESS)
	found.ExamineGPUs(library)
	return found
}

func TestExamineGPUs(t *testing.T) {
	wantFindings(t, examineGPUs(nil, examinable(false, nvml.SUCCESS), examinable(true, nvml.SUCCESS), nil),
		"ok driver: 570.86, for CUDA up to 12.8",
		"ok GPU 0: NVIDIA H100, 80 GiB, compute capability 9.0", "ok GPU 0: PCIe 5.0 x16, 18 active NVLinks",
		"ok GPU 1: NVIDIA H100", "warning GPU 1: its PCIe link is x4 of a possible x16", "ok GPU 1: PCIe 5.0 x4",
		"absent GPU 1: no peer-to-peer access to GPU 0", "warning GPU 1: 30 GiB of its memory", "warning GPU 1: its clock is held down by heat",
		"warning GPU 1: its power is capped at 400 of 700 W", "warning GPU 1: persistence", "warning GPU 1: its memory has had 2",
		"absent GPU 2: it cannot be opened")

	// An old driver, which supports no query, gives no cause for alarm.
	silent := examinable(true, nvml.ERROR_NOT_SUPPORTED)
	silent.GetCurrentClocksEventReasonsFunc, silent.GetMigModeFunc = nil, nil
	wantFindings(t, examineGPUs(errors.New("no such symbol"), silent), "ok driver", "ok GPU 0: NVIDIA H100")
}

func TestTheRealNVMLHasTheSymbolsThatAreLookedUp(t *testing.T) {
	exported := cudatest.Symbols(t, cudatest.Find(t).Path(t, "targets/*/lib/stubs/libnvidia-ml.so"))
	for _, name := range []string{migSymbol, eventReasonsSymbol, throttleReasonsSymbol} {
		if !slices.ContainsFunc(exported, func(s elf.Symbol) bool { return s.Name == name }) {
			t.Errorf("NVML has no %s", name)
		}
	}
}

func TestExamineSystem(t *testing.T) {
	root, files := t.TempDir(), fstest.MapFS{}
	for path, line := range map[string]string{
		"devices/system/cpu/cpu0/cpufreq/scaling_governor": "performance",
		"devices/system/cpu/cpu1/cpufreq/scaling_governor": "powersave",
		"fs/cgroup/cpu.max":                          "50000 100000",
		"class/infiniband/mlx5_0/ports/1/state":      "4: ACTIVE",
		"class/infiniband/mlx5_0/ports/1/link_layer": "InfiniBand",
		"class/infiniband/mlx5_0/ports/1/rate":       "400 Gb/sec (4X NDR)",
		"class/infiniband/mlx5_1/ports/1/state":      "1: DOWN",
	} {
		files["sys/"+path] = &fstest.MapFile{Data: []byte(line + "\n")}
	}
	var found Findings
	found.ExamineSystem(root, true)
	wantFindings(t, found, "absent RDMA")
	if err := os.CopyFS(root, files); err != nil {
		t.Fatal(err)
	}
	found = nil
	found.ExamineSystem(root, true)
	found.ExamineLoad([]result.Reading{{Signal: "cpu_busy_ratio", Value: 0.25}, {Signal: "cpu_steal_ratio", Value: 0.1}}, 8)
	found.ExamineLoad([]result.Reading{{Signal: "cpu_busy_ratio", Value: 0.05}, {Signal: "cpu_steal_ratio", Value: 0.01}}, 8)
	found.ExamineSettings([]string{"NCCL_P2P_DISABLE=0", "NCCL_IB_DISABLE=1"})
	wantFindings(t, found, "warning CPU: its clock follows the load (governor powersave)", "warning CPU: a quota of 0.5",
		"ok mlx5_0:1: InfiniBand, 400 Gb/sec", "absent mlx5_1:1: the port is DOWN",
		"warning CPU: other work keeps 2.0 of 8", "warning CPU: the hypervisor takes 10%", "warning settings: NCCL_IB_DISABLE=1")
}

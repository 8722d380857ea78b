package doctor

import (
	"context"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/NVIDIA/go-nvml/pkg/nvml"

	"gatehouse/native"
	"gatehouse/runners"
	"gatehouse/runners/host"
	"gatehouse/runners/telemetry"
	"gatehouse/warehouse/result"
)

// listening is how long the machine's load is watched.
const listening = 600 * time.Millisecond

// examineMachine says what this runner has, what it lacks, and what would disturb
// a measurement. Engines are sought as for a suite with this Python.
func examineMachine(ctx context.Context, python, dir string) (host.Findings, error) {
	var found host.Findings
	found.Have(host.Hardware, "testbed", "%s", runners.Machine().Name())
	found.Have(host.Hardware, "CPU", "%s, %d cores", host.CPU(), runtime.NumCPU())
	watcher := telemetry.Start(telemetry.Options{})
	time.Sleep(listening)
	readings, _ := watcher.Stop(1)
	found.ExamineLoad(readings, runtime.NumCPU())
	driverCUDA := found.ExamineGPUs(nvml.New())
	found.ExamineSystem("/", driverCUDA > 0)

	engines, err := native.Engines(ctx, native.Request{Python: python, Dir: dir})
	if err != nil {
		return nil, err
	}
	settings := settingsInForce()
	for _, engine := range engines {
		examineEngine(&found, engine, settings, driverCUDA)
	}
	found.ExamineSettings(settings)
	return found, nil
}

// settingsInForce lists the variables that shape performance, with what NCCL's files add.
func settingsInForce() (settings []string) {
	variables, _ := result.Variables(telemetry.Variables("/", os.Environ(), nil))
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		settings = append(settings, name+"="+variables[name])
	}
	return settings
}

func examineEngine(found *host.Findings, engine native.Engine, settings []string, driverCUDA int) {
	if engine.Err != nil {
		problem, fix := explain(engine.Err)
		found.Lack(host.Engines, engine.Name, problem, fix)
		return
	}
	detail := engine.Version
	if engine.BuiltFor != "" {
		detail += " for " + engine.BuiltFor
	}
	detail = strings.TrimSpace(detail + " at " + engine.Path)
	own := slices.DeleteFunc(slices.Clone(settings), func(setting string) bool { return !strings.HasPrefix(setting, engine.Name+"_") })
	if len(own) > 0 {
		detail += ", with " + strings.Join(own, " ")
	}
	found.Have(host.Engines, engine.Name, "%s", detail)

	var builtCUDA int
	_, _ = fmt.Sscanf(engine.BuiltFor, "CUDA %d", &builtCUDA)
	switch {
	case driverCUDA == 0 || engine.BuiltFor == "":
	case builtCUDA == 0:
		found.Warn(engine.Name, "it is built for "+engine.BuiltFor+", so it would leave the GPUs idle", "conda install -c conda-forge pytorch-gpu")
	case builtCUDA > driverCUDA:
		found.Warn(engine.Name, fmt.Sprintf("it is built for %s, but the driver runs only CUDA %d", engine.BuiltFor, driverCUDA),
			fmt.Sprintf("upgrade the driver, or install a build for CUDA %d", driverCUDA))
	}
}

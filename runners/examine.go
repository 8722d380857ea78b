package runners

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/NVIDIA/go-nvml/pkg/nvml"

	"gatehouse/internal/native"
	"gatehouse/runners/internal/host"
	"gatehouse/runners/internal/telemetry"
)

// Finding is one thing worth knowing about this runner.
type Finding = host.Finding

// listening is how long the machine's load is watched.
const listening = 600 * time.Millisecond

// Examine says what this runner has, what it lacks, and what would disturb a
// measurement. Engines are sought as for a suite with this Python.
func Examine(ctx context.Context, python string, o Options) ([]Finding, error) {
	t, err := newTask(Suite{Builtin: Builtins()[0], Python: python}, o)
	if err != nil {
		return nil, err
	}
	var found host.Findings
	found.Have(host.Hardware, "testbed", "%s", Machine().Name())
	found.Have(host.Hardware, "CPU", "%s, %d cores", host.CPU(), runtime.NumCPU())
	watcher := telemetry.Start(telemetry.Options{})
	time.Sleep(listening)
	readings, _ := watcher.Stop(1)
	found.ExamineLoad(readings, runtime.NumCPU())
	driverCUDA := found.ExamineGPUs(nvml.New())
	found.ExamineSystem("/", driverCUDA > 0)

	engines, err := native.Engines(ctx, t.request())
	if err != nil {
		return nil, err
	}
	variables := slices.Clone(t.environment)
	for _, engine := range engines {
		variables = append(variables, examineEngine(&found, engine, driverCUDA)...)
	}
	found.ExamineSettings(variables)
	return found, nil
}

// examineEngine returns the engine's settings as variables.
func examineEngine(found *host.Findings, engine native.Engine, driverCUDA int) (settings []string) {
	if engine.Err != nil {
		problem, fix := explain(engine.Err)
		found.Lack(host.Engines, engine.Name, problem, fix)
		return nil
	}
	detail := engine.Version
	if engine.BuiltFor != "" {
		detail += " for " + engine.BuiltFor
	}
	detail = strings.TrimSpace(detail + " at " + engine.Path)
	for _, name := range slices.Sorted(maps.Keys(engine.Settings)) {
		settings = append(settings, name+"="+engine.Settings[name])
	}
	if settings != nil {
		detail += ", with " + strings.Join(settings, " ")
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
	return settings
}

// Advise returns a finding on a suite: whether it can run here, and if not, what to do.
func Advise(ctx context.Context, s Suite, o Options) Finding {
	finding := Finding{Topic: host.Suites, Subject: s.Name, State: host.OK, Detail: "can run"}
	switch err := Check(ctx, s, o); {
	case err != nil:
		finding.State = host.Absent
		finding.Detail, finding.Fix = explain(errors.Unwrap(err))
	case s.Function != "":
		finding.Detail = "can run; its function was not imported"
	case s.Builtin == "":
		finding.Detail = "is a command, which was not tried"
	case s.Setup != "":
		finding.Detail = "can run if its setup leaves the engine in place"
	}
	return finding
}

// explain divides an error into what is wrong and what to do about it.
func explain(err error) (problem, fix string) {
	text := strings.TrimPrefix(err.Error(), ErrNoEngine.Error()+": ")
	problem, fix, found := strings.Cut(text, "; ")
	if !found {
		problem, fix, _ = strings.Cut(text, ": ")
	}
	return problem, fix
}

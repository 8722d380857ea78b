package runners

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"gatehouse/runners/internal/gpulock"
	"gatehouse/runners/internal/process"
	"gatehouse/runners/telemetry"
	"gatehouse/warehouse/result"
	"gatehouse/warehouse/result/signals"
)

// Telemetry says how the machine is watched during a measurement. The variables
// GATEHOUSE_TELEMETRY and GATEHOUSE_SAMPLE_INTERVAL outrank it.
type Telemetry struct {
	Off      bool
	Interval time.Duration // 0: a second
	// AdoptOrphans makes this process a child subreaper while it measures, so that
	// what a suite detaches does not pass for other load. From then on it reaps every
	// child that package os is not holding, so leave it off if C or syscall starts any.
	AdoptOrphans bool
}

const (
	// storedPoints is how many readings of a signal a run keeps, however long it is.
	storedPoints     = 240
	shortestInterval = 10 * time.Millisecond
)

func (t Telemetry) withVariables() (Telemetry, error) {
	switch value := os.Getenv("GATEHOUSE_TELEMETRY"); strings.ToLower(strings.TrimSpace(value)) {
	case "":
	case "on", "true", "yes", "1":
		t.Off = false
	case "off", "false", "no", "0":
		t.Off = true
	default:
		return t, fmt.Errorf("GATEHOUSE_TELEMETRY is %q: set it to on or off", value)
	}
	if value := strings.TrimSpace(os.Getenv("GATEHOUSE_SAMPLE_INTERVAL")); value != "" {
		var err error
		if t.Interval, err = time.ParseDuration(value); err != nil {
			return t, fmt.Errorf("GATEHOUSE_SAMPLE_INTERVAL is %q: write it like 500ms or 2s", value)
		}
	}
	return t, t.check()
}

func (t Telemetry) check() error {
	if t.Interval != 0 && t.Interval < shortestInterval {
		return fmt.Errorf("the sample interval is %s, but the kernel's counters move only every %s: give that or more", t.Interval, shortestInterval)
	}
	return nil
}

// watched locks the suite's GPUs, performs a measurement, and adds
// its time and telemetry. The spans and readings that perform returns count from
// the moment that it was called.
func (t task) watched(ctx context.Context, perform measurement) (result.Run, process.Ending, error) {
	settings, err := t.Telemetry.withVariables()
	if err != nil {
		return result.Run{}, process.Ending{}, err
	}
	cards := t.cards()
	release, err := lockGPUs(ctx, gpulock.Request{Cards: cards, What: "suite " + t.Name, Logf: t.logf})
	if err != nil {
		return result.Run{}, process.Ending{}, err
	}
	defer release()

	var watcher *telemetry.Watcher
	start := time.Now()
	if !settings.Off {
		watcher = telemetry.Start(telemetry.Options{Interval: settings.Interval, GPUs: cards, AdoptOrphans: settings.AdoptOrphans})
		start = watcher.Began
		defer t.Live.follow(t.Name, watcher)()
	}
	run, ending, err := perform(ctx)
	run.Time, run.Conditions = start.UTC(), result.Summarize(run.Telemetry)
	if watcher != nil {
		t.addTelemetry(&run, watcher)
	}
	found := run.Environment
	run.Environment = telemetry.Variables("/", t.environment, t.Env)
	maps.Copy(run.Environment, found)
	return run, ending, err
}

// ofStrangers are the signals that take whatever is not a descendant for someone else's.
var ofStrangers = []string{signals.OtherCPU, signals.CPUContention, signals.OwnProcesses, signals.OtherProcesses,
	signals.OtherGPUMemory, signals.OtherUtilization, signals.GPUMemoryBefore}

// addTelemetry gives way to the readings that the suite reported itself.
func (t task) addTelemetry(run *result.Run, watcher *telemetry.Watcher) {
	reported := signals.Tracks(run.Telemetry)
	server := t.Serving.Server
	servedByStranger := t.Builtin == servingSuite && (server.Command == "" || server.Stop != "")
	leftOut := func(source, signal string) bool {
		return reported[signals.Key{Source: source, Signal: signal}] != nil || servedByStranger && slices.Contains(ofStrangers, signal)
	}
	readings, conditions := watcher.Stop(storedPoints)
	run.Telemetry = append(slices.DeleteFunc(readings, func(r result.Reading) bool { return leftOut(r.Source, r.Signal) }), run.Telemetry...)
	run.Conditions = append(slices.DeleteFunc(conditions, func(c result.Condition) bool { return leftOut(c.Source, c.Signal) }), run.Conditions...)
	slices.SortFunc(run.Conditions, func(a, b result.Condition) int {
		return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.Signal, b.Signal))
	})
}

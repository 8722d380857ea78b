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

// watch is a hold on a suite's GPUs, and a recording of the machine meanwhile.
type watch struct {
	began time.Time
	stop  func()

	// Once it has stopped:
	readings   []result.Reading
	conditions []result.Condition
}

func (t task) watch(ctx context.Context) (*watch, error) {
	settings, err := t.Telemetry.withVariables()
	if err != nil {
		return nil, err
	}
	cards := t.cards()
	release, err := lockGPUs(ctx, gpulock.Request{Cards: cards, What: "suite " + t.Name, Logf: t.logf})
	if err != nil {
		return nil, err
	}
	if settings.Off {
		return &watch{began: time.Now(), stop: release}, nil
	}
	watcher := telemetry.Start(telemetry.Options{Interval: settings.Interval, GPUs: cards, AdoptOrphans: settings.AdoptOrphans})
	unfollow := t.Live.follow(t.Name, watcher)
	w := &watch{began: watcher.Began}
	w.stop = func() {
		w.readings, w.conditions = watcher.Stop(storedPoints)
		unfollow()
		release()
	}
	return w, nil
}

func (w *watch) leaveOut(names []string) {
	w.readings = slices.DeleteFunc(w.readings, func(r result.Reading) bool { return slices.Contains(names, r.Signal) })
	w.conditions = slices.DeleteFunc(w.conditions, func(c result.Condition) bool { return slices.Contains(names, c.Signal) })
}

// ofStrangers are the signals that take whatever is not a descendant for someone else's.
var ofStrangers = []string{signals.OtherCPU, signals.CPUContention, signals.OwnProcesses, signals.OtherProcesses,
	signals.OtherGPUMemory, signals.OtherUtilization, signals.GPUMemoryBefore}

// withTelemetry adds a measurement's time, variables and telemetry. It gives way to the readings that the suite reported itself.
func (t task) withTelemetry(run result.Run, w *watch) result.Run {
	reported := signals.Tracks(run.Telemetry)
	server := t.Serving.Server
	servedByStranger := t.Builtin == servingSuite && (server.Command == "" || server.Stop != "")
	leftOut := func(source, signal string) bool {
		return reported[signals.Key{Source: source, Signal: signal}] != nil || servedByStranger && slices.Contains(ofStrangers, signal)
	}
	readings := slices.DeleteFunc(slices.Clone(w.readings), func(r result.Reading) bool { return leftOut(r.Source, r.Signal) })
	conditions := slices.DeleteFunc(slices.Clone(w.conditions), func(c result.Condition) bool { return leftOut(c.Source, c.Signal) })
	run.Time, run.Conditions = w.began.UTC(), slices.Concat(conditions, result.Summarize(run.Telemetry))
	run.Telemetry = slices.Concat(readings, run.Telemetry)
	slices.SortFunc(run.Conditions, func(a, b result.Condition) int {
		return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.Signal, b.Signal))
	})
	found := run.Environment
	run.Environment = telemetry.Variables("/", t.environment, t.Env)
	maps.Copy(run.Environment, found)
	return run
}

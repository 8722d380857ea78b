// Package harnesstest loads the real libtorch into a test's process, and records what a suite reports.
package harnesstest

import (
	"errors"
	"os"
	"runtime"
	"testing"

	"gatehouse/internal/stats"
	"gatehouse/internal/testkit/enginetest"
	"gatehouse/native/bench"
	"gatehouse/native/engine"
	"gatehouse/native/harness"
	"gatehouse/native/torch"
)

// Open returns a quick harness on the CPU, and locks the test to its thread.
func Open(t testing.TB, choices bench.Choices) harness.Harness {
	t.Helper()
	enginetest.Slow(t)
	runtime.LockOSThread()
	t.Cleanup(runtime.UnlockOSThread)
	runner := engine.Runner{Env: os.Environ(), Log: t.Output()}
	python, err := runner.FindPython(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	installed, err := runner.FindTorch(python, torch.Source)
	if errors.Is(err, engine.ErrNoEngine) {
		enginetest.Missing(t, err)
	}
	if err != nil {
		t.Fatal(err)
	}
	loadable, err := installed.Build(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	r, err := harness.Open(loadable.Libraries, "cpu", true, choices)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// Outcome is how one case ended.
type Outcome struct {
	bench.Case
	Values map[string]bench.Values // by metric
	Err    error
}

// Value is the median of a metric's samples.
func (o Outcome) Value(metric string) float64 { return stats.Median(o.Values[metric].Samples) }

// Recorder keeps outcomes in their order.
type Recorder struct {
	Unwanted string // a benchmark
	Outcomes []Outcome
}

// Expect wants every benchmark but one.
func (r *Recorder) Expect(c bench.Case) bool { return c.Benchmark != r.Unwanted }

// Found ignores versions.
func (*Recorder) Found(_, _ string) {}

// Fail keeps the cause.
func (r *Recorder) Fail(c bench.Case, cause error) {
	r.Outcomes = append(r.Outcomes, Outcome{Case: c, Err: cause})
}

// Record keeps the values.
func (r *Recorder) Record(c bench.Case, values ...bench.Values) {
	outcome := Outcome{Case: c, Values: map[string]bench.Values{}}
	for i, metric := range c.Metrics {
		outcome.Values[metric.Name] = values[i]
	}
	r.Outcomes = append(r.Outcomes, outcome)
}

// Run measures all of the jobs.
func Run(r harness.Harness, jobs []harness.Job) []Outcome {
	var recorder Recorder
	r.Announce(jobs, &recorder)()
	return recorder.Outcomes
}

// Pass is Run, but ends the test unless every job yields every one of its metrics.
func Pass(t testing.TB, r harness.Harness, jobs []harness.Job) []Outcome {
	t.Helper()
	outcomes := Run(r, jobs)
	if len(outcomes) != len(jobs) || len(jobs) == 0 {
		t.Fatalf("%d jobs had %d outcomes", len(jobs), len(outcomes))
	}
	for _, o := range outcomes {
		for _, metric := range o.Metrics {
			if o.Err != nil || len(o.Values[metric.Name].Samples) == 0 || !(o.Value(metric.Name) > 0) {
				t.Fatalf("%s %v has %s %v: %v", o.Benchmark, o.Params, metric.Name, o.Values[metric.Name].Samples, o.Err)
			}
		}
	}
	return outcomes
}

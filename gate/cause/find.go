package cause

import (
	"cmp"
	"fmt"
	"slices"

	"gatehouse/baselines/symptoms"
	"gatehouse/warehouse/result"
)

// Evidence is what is known about the circumstances of one series' slowdown.
type Evidence struct {
	Series result.Series
	// Before holds the baseline's runs and After the attempts, each oldest first.
	Before, After []result.Run
	// Whole measured all that a baseline run does. It is needed where the attempts measured less.
	Whole *result.Run
	// Paired says that Before is the base commit, measured in alternation on the
	// same runner. What keeps to one side of that comes with the change.
	Paired bool
	// Cleared says that the base commit proved as slow on the same runner.
	Cleared bool
	// Regressed says that no disturbance accounts for the slowdown.
	Regressed bool
	// Failure is the outcome of a series that did not work, and empty for one that is slower.
	Failure result.Outcome
	// AlwaysDisturbed says that the series' baseline results were marked too.
	AlwaysDisturbed bool
	// Slower and Unchanged are the testbed's series that the gate can tell about.
	Slower, Unchanged []result.Series
	// SlowRunner names the host or card, if it is slower than its testbed on main, by so many percent.
	SlowRunner string
	SlowerBy   float64
}

// How likely a cause is, by the sort of evidence for it.
const (
	hint       = iota // could as well be an effect of the slowdown
	pattern           // says where to look, not what is wrong
	suggestive        // unusual, and known to slow work down
	changed           // something beneath the code is not what it was
	runner            // this machine is slow whatever the code
	ownDoing          // the code's own activity rose, and a symptom with it
	disturbing        // a disturbance from outside, at the very time
	local             // such a disturbance on one card or link, which is rarer than a busy host
	root              // a fault that brings other symptoms with it
)

type ranked struct {
	Cause
	likelihood int
}

// Find lists the likely causes, likeliest first. Finding none is a normal answer.
func Find(e Evidence) []Cause {
	found := slices.Concat(e.fromTelemetry(), e.fromRunner(), e.fromEnvironment(), e.fromPattern())
	if !slices.ContainsFunc(found, func(r ranked) bool { return r.likelihood > pattern || r.Kind == "code" }) {
		found = append(found, e.nothingElse()...)
	}
	slices.SortStableFunc(found, func(a, b ranked) int { return cmp.Compare(b.likelihood, a.likelihood) })
	var causes []Cause
	for _, r := range found {
		r.Series = e.Series
		if e.Failure == "" || couldFail(r.Cause, e.Failure) {
			causes = append(causes, r.Cause)
		}
	}
	return causes
}

// couldFail leaves out what only makes work slower, and what a run that was cut short shows anyway.
func couldFail(c Cause, outcome result.Outcome) bool {
	switch {
	case c.Kind == "environment" || c.Code == symptoms.GPUFault || c.Code == symptoms.BadLink:
		return true
	case outcome == result.OutOfMemory:
		return symptoms.TakesMemory(c.Code) || c.Code == symptoms.MemoryGrowth
	}
	return outcome == result.TimedOut && c.Kind != "code"
}

func (e Evidence) against() string {
	if e.Paired {
		return "at the base commit"
	}
	return "in the baseline"
}

func (e Evidence) fromRunner() []ranked {
	if e.SlowRunner == "" || e.Paired {
		return nil
	}
	return []ranked{{Cause{Kind: "machine", Code: "slow_runner", Summary: "a slow runner",
		Evidence: fmt.Sprintf("On main, %s is %.3g%% slower than the rest of its testbed.", e.SlowRunner, e.SlowerBy),
		Next:     "Take it out of service. `gatehouse baseline runners` shows how to keep its runs out of the baseline.",
		Figures:  []Figure{{Source: e.SlowRunner, Signal: "offset_ratio", Label: "offset from the testbed", Value: e.SlowerBy / 100, Baseline: new(0.0)}}}, runner}}
}

// NoneFound is the Code of the cause that is left when nothing around the change explains it.
const NoneFound = "none_found"

// NothingDiffers is that cause's evidence.
const NothingDiffers = "Nothing in the versions, settings or telemetry accounts for the difference."

// nothingElse speaks only where both sides have telemetry: absent never means healthy.
func (e Evidence) nothingElse() []ranked {
	hasTelemetry := func(run result.Run) bool { return symptoms.HasTelemetry(&run) }
	if !e.Regressed || !slices.ContainsFunc(e.Before, hasTelemetry) || !slices.ContainsFunc(e.After, hasTelemetry) {
		return nil
	}
	return []ranked{{Cause{Kind: "code", Code: NoneFound, Summary: "the change itself",
		Evidence: NothingDiffers,
		Next:     "Profile " + e.Series.Benchmark + " before and after the change."}, pattern}}
}

package gate_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gatehouse/gate"
	"gatehouse/gate/gatetest"
	"gatehouse/warehouse/result"
)

func TestAPinIsABudgetThatMainSpends(t *testing.T) {
	pin := result.Decision{ID: "p", Kind: result.Pin, Commit: "c7"}
	for name, c := range map[string]struct {
		main, change, percent float64
		status                gate.Status
		reason                string
	}{
		"within it":           {102, 104, 4, gate.Unchanged, ""},
		"3% on top of 3%":     {103, 106.09, 6.09, gate.Regressed, "Main itself is 3% worse than at its pin."},
		"main has used it up": {108, 108, 8, gate.Regressed, "Main itself is 8% worse than at its pin."},
		"a gain that is lost": {80, 100, 0, gate.Unchanged, ""},
	} {
		shelf := shelved(runsOf(slices.Concat(constant(100, 8), constant(c.main, 8))...), pin)
		f := judgedOn(t, shelf, linear(shelf, 0), gate.Input{Runs: runsOf(c.change)}).Series[0]
		if f.Status != c.status || *f.Baseline != 100 || f.Pinned != "c7" || f.Change.Percent != c.percent || f.Reason != c.reason {
			t.Errorf("%s: %s at %+v from %g, pinned at %q: %q", name, f.Status, f.Change, *f.Baseline, f.Pinned, f.Reason)
		}
	}
}

func TestARestatedMetricHasTheBaselineOfTheJudgedOne(t *testing.T) {
	collectives := func(seconds ...float64) []result.Run {
		runs := runsOf(seconds...)
		for i := range runs {
			bandwidth := timing("step", 1000/seconds[i])
			bandwidth.Metric, bandwidth.Unit, bandwidth.Better, bandwidth.Restates = "bus_bandwidth", "B/s", result.Higher, "time"
			runs[i].Results = append(runs[i].Results, bandwidth)
		}
		return runs
	}
	history := collectives(slices.Concat(constant(2, 8), constant(4, 8))...)
	for want, c := range map[float64]struct {
		shelf *gatetest.Shelf
		runs  []result.Run
	}{
		250: {shelved(history), collectives(10)},
		500: {shelved(history, result.Decision{ID: "p", Kind: result.Pin, Commit: "c7"}), collectives(10)},
		200: {shelved(history), sides(collectives(10), collectives(10, 10, 10), collectives(5, 5, 5))},
	} {
		f := judgedOn(t, c.shelf, linear(c.shelf, 0), gate.Input{Runs: c.runs}).Series[0]
		if shown := f.Related[0]; *f.Baseline != 1000/want || *shown.Baseline != want || *shown.Value != 100 {
			t.Errorf("%g s stands beside %g → %g B/s, want %g → 100", *f.Baseline, *shown.Baseline, *shown.Value, want)
		}
	}
}

func TestAnAcceptedSlowdownPassesOnceAndUpToItsSize(t *testing.T) {
	step := timing("step", 0).Series
	accept := result.Decision{ID: "a", Kind: result.Accept, Author: "ops", Reason: "A larger vocabulary.", Percent: 20, PullRequest: 3,
		Levels: map[string]map[string]float64{"rig": {step.Key(): 100}}}
	before := steady(100, 12)
	for name, c := range map[string]struct {
		history             []float64
		runs                []result.Run
		pullRequest, behind int
		accepted            bool
	}{
		"that size":                       {before, runsOf(120), 3, 0, true},
		"more":                            {before, runsOf(125), 3, 0, false},
		"another pull request":            {before, runsOf(120), 4, 0, false},
		"no pull request":                 {before, runsOf(120), 0, 0, false},
		"that size on a slow runner":      {before, pairsOf(156, 130, 156, 130, 156, 130), 3, 0, true},
		"again, once it is merged":        {slices.Concat(before, steady(120, 8)), runsOf(144), 3, 0, false},
		"again, one run after the merge":  {append(steady(100, 12), 120), pairsOf(144, 120, 144, 120, 144, 120), 3, 0, false},
		"again, before main has measured": {before, pairsOf(144, 120, 144, 120, 144, 120), 3, 1, false},
	} {
		for i := range c.runs {
			c.runs[i].PullRequest = c.pullRequest
		}
		shelf := shelved(runsOf(c.history...), accept)
		v := judgedOn(t, shelf, linear(shelf, c.behind), gate.Input{Runs: c.runs})
		f := v.Series[0]
		if f.Status != gate.Regressed || (v.Outcome == gate.Pass) != c.accepted || (f.Excuse == gate.Accepted) != c.accepted ||
			strings.HasPrefix(f.Reason, "Accepted up to 20% by ops: A larger vocabulary.") != c.accepted {
			t.Errorf("%s: %s, as it is %s: %q", name, v.Outcome, f.Status, f.Reason)
		}
	}
}

func TestWhatWasAcceptedIsNotMeasuredAgain(t *testing.T) {
	history := runsOf(steady(100, 12)...)
	seen := judged(t, history, runsOf(120), gate.Policy{})
	for value, want := range map[float64]gate.Outcome{121: gate.Pass, 140: gate.Remeasure} {
		v, err := gate.Judge(gate.Input{Runs: runsOf(value), Baselines: baselineOf(history), Policy: gate.Policy{MaxAttempts: 3},
			Accepted: []gate.Acceptance{{By: "ops", Slowdowns: seen.Slowdowns()}}})
		if err != nil || v.Outcome != want || (v.Series[0].Reason == "Accepted by ops.") != (want == gate.Pass) {
			t.Errorf("%g gave %+v, %v", value, v, err)
		}
	}
}

func TestCodeFromBeforeARenameIsStillJudged(t *testing.T) {
	rename := result.Decision{ID: "r", Kind: result.Rename, Selector: result.Selector{Benchmark: "step"}, NewName: "train"}
	runs := runsOf(130)
	v, err := gate.Judge(gate.Input{Runs: runs, Baselines: baselineOf(runsOf(constant(100, 8)...), rename)})
	if err != nil {
		t.Fatal(err)
	}
	if f := finding(t, v, "train"); len(v.Series) != 1 || math.Abs(f.Change.Percent-30) > 1e-6 || !slices.Equal(f.FormerNames, []string{"step"}) {
		t.Errorf("got %+v", v.Series)
	}
	if id, _ := runs[0].Identity(); runs[0].Results[0].Benchmark != "step" || v.Runs[0] != id {
		t.Errorf("the caller's run is now %+v, and the verdict calls it %s", runs[0], v.Runs[0])
	}
}

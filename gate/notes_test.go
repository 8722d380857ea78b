package gate_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gatehouse/baselines"
	"gatehouse/gate"
	"gatehouse/gate/gatetest"
	"gatehouse/warehouse/result"
)

func TestAnEmptyBaselineIsExplained(t *testing.T) {
	for want, change := range map[string]func(*gatetest.Shelf, *baselines.Ancestry){
		"Runs on other hardware (L4) are never compared": func(s *gatetest.Shelf, _ *baselines.Ancestry) { s.Runs[0].Testbed = "L4" },
		"It has 1 mainline run, but none at or before":   func(_ *gatetest.Shelf, a *baselines.Ancestry) { a.Unrelated = map[string]bool{"c0": true} },
		"It has 1 run on develop, not stored as mainline": func(s *gatetest.Shelf, _ *baselines.Ancestry) {
			s.Runs[0].Role, s.Runs[0].Branch = result.Candidate, "develop"
		},
		"It has 1 mainline run on a host or card that is excluded": func(s *gatetest.Shelf, _ *baselines.Ancestry) {
			s.Runs[0].Host, s.Decided = "gpu-07", []result.Decision{{ID: "x", Kind: result.Exclude, Host: "gpu-07"}}
		},
	} {
		shelf, ancestry := shelved(runsOf(100)), baselines.Ancestry{}
		change(shelf, &ancestry)
		v := judgedOn(t, shelf, ancestry, gate.Input{Runs: runsOf(200)})
		if got := note(v, "no_baseline"); !strings.Contains(got, want) || v.Outcome != gate.Pass || v.Baseline.Runs != 0 {
			t.Errorf("%s with the note %q, want %q", v.Outcome, got, want)
		}
	}
}

func TestACommitOfMainIsNotSaidToLackARun(t *testing.T) {
	shelf, runs := shelved(runsOf(steady(100, 8)...)), runsOf(100)
	runs[0].Role = result.Mainline
	for behind, want := range map[int]string{1: "", 3: "The newest baseline run is 3 commits before this one, and a change since then shows here too."} {
		if got := note(judgedOn(t, shelf, linear(shelf, behind), gate.Input{Runs: runs}), "base_not_measured"); got != want {
			t.Errorf("%d commits on: got %q, want %q", behind, got, want)
		}
	}
}

func TestADoubtfulBaselineIsNoted(t *testing.T) {
	shelf := shelved(runsOf(steady(100, 8)...))
	for want, ancestry := range map[string]baselines.Ancestry{
		"":                  linear(shelf, 0),
		"base_not_measured": linear(shelf, 2),
		"by_time":           {},
		"shallow_clone":     {Shallow: true, Depth: map[string]int{"c7": 0}},
	} {
		v, codes := judgedOn(t, shelf, ancestry, gate.Input{Runs: runsOf(100)}), ""
		for _, n := range v.Notes {
			codes += n.Code
		}
		if codes != want || v.Baseline.ByTime != (want == "by_time" || want == "shallow_clone") || v.Baseline.Commit != "c7" {
			t.Errorf("got %v against %+v, want the note %q", v.Notes, v.Baseline, want)
		}
	}
}

func TestDriftIsNotedAndNotBlamedOnTheChange(t *testing.T) {
	shelf := shelved(runsOf(slices.Concat(constant(100, 8), constant(104, 8), constant(108, 8))...))
	ancestry := linear(shelf, 0)
	ancestry.Release, ancestry.ReleaseDepth = "nightly-2026-01-15", 16
	v := judgedOn(t, shelf, ancestry, gate.Input{Runs: runsOf(108)})
	if got := note(v, "drift"); v.Outcome != gate.Pass || !strings.Contains(got, "step time +8% since nightly-2026-01-15.") || note(v, "open_regression") != "" {
		t.Errorf("%s with the notes %v", v.Outcome, v.Notes)
	}
}

func TestNotesNameSeriesAsRowsDo(t *testing.T) {
	sweep := func(large float64) result.Run {
		run := runOf()
		for size, seconds := range map[int]float64{1 << 10: 1, 1 << 28: large} {
			res := timing("nccl/all_reduce", seconds)
			res.Params = result.Params{"size": strconv.Itoa(size), "ranks": "8"}
			run.Results = append(run.Results, res)
		}
		return run
	}
	history := slices.Concat(slices.Repeat([]result.Run{sweep(100)}, 8), slices.Repeat([]result.Run{sweep(120)}, 8))
	v := judged(t, history, []result.Run{sweep(120)}, gate.Policy{})
	if got := note(v, "open_regression"); !strings.Contains(got, ": nccl/all_reduce time at 256 MiB since c8.") {
		t.Errorf("got %q", got)
	}
}

func TestAFailureGivesTheToolsOwnWords(t *testing.T) {
	for outcome, want := range map[result.Outcome]string{
		result.Failed: "It failed", result.OutOfMemory: "It ran out of memory", result.Wrong: "Its output was wrong", result.TimedOut: "It timed out",
	} {
		res := failure("step", outcome)
		res.Message = " rank 1 stopped.\n"
		if f := judged(t, runsOf(100), []result.Run{runOf(res)}, gate.Policy{}).Series[0]; f.Reason != fmt.Sprint(want, ": rank 1 stopped.") || *f.Baseline != 100 {
			t.Errorf("%s gave %q", outcome, f.Reason)
		}
	}
}

func TestAFailureIsNotSaidTwice(t *testing.T) {
	res := failure("step", result.OutOfMemory)
	for message, want := range map[string]string{
		"the suite ran out of memory and exited": "The suite ran out of memory and exited.",
		"the worker was ended by signal 9":       "It ran out of memory: the worker was ended by signal 9.",
	} {
		res.Message = message
		if f := judged(t, runsOf(100), []result.Run{runOf(res)}, gate.Policy{}).Series[0]; f.Reason != want {
			t.Errorf("got %q, want %q", f.Reason, want)
		}
	}
}

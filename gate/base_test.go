package gate_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gatehouse/gate"
	"gatehouse/internal/stats"
	"gatehouse/internal/testkit/enginetest"
	"gatehouse/warehouse/result"
)

// pairsOf takes a change's value and its base's, in turn.
func pairsOf(values ...float64) []result.Run {
	runs := runsOf(values...)
	for i := range runs {
		runs[i].Attempt = 10 + i/2
		if i%2 == 1 {
			runs[i].Role = result.Reference
		}
	}
	return runs
}

func TestTheBaseCommitHasTheLastWord(t *testing.T) {
	unnumbered := runsOf(120)
	unnumbered[0].Role = result.Reference
	for _, c := range []struct {
		name     string
		pairs    []result.Run
		maxPairs int
		status   gate.Status
		percent  float64
	}{
		{"a slow runner", pairsOf(130, 130.5, 130.5, 130, 130, 130), 9, gate.Unchanged, 0},
		{"slow code", pairsOf(130, 100, 131, 100, 130, 101), 9, gate.Regressed, 30},
		{"some of each", pairsOf(130, 120, 131, 120, 130, 120.5), 9, gate.Regressed, 8.5},
		{"too noisy so far", pairsOf(130, 100, 130, 135, 140, 120), 9, gate.Suspect, 13.5},
		{"too noisy, and no more pairs", pairsOf(130, 100, 130, 135, 140, 120), 3, gate.Unstable, 13.5},
		{"noisy, but not 30%", pairsOf(104, 100, 100, 104, 100, 100), 3, gate.Unstable, 0},
		{"too few pairs to overrule history", pairsOf(130, 100, 130, 128), 2, gate.Regressed, 14.9},
		{"one run of the base", unnumbered, 0, gate.Regressed, 8.3},
	} {
		t.Run(c.name, func(t *testing.T) {
			for i := range c.pairs {
				c.pairs[i].Host = "another"
			}
			v := judged(t, runsOf(steady(100, 12)...), append(runsOf(130, 130, 130), c.pairs...), gate.Policy{MaxAttempts: 3, MaxPairs: c.maxPairs})
			f := v.Series[0]
			if f.Status != c.status || math.Abs(f.Change.Percent-c.percent) > 0.5 || f.Basis != gate.FromPairs || !v.Baseline.Measured || v.Attempts != 3 {
				t.Errorf("got %s %+v by %s in %d attempts", f.Status, f.Change, f.Basis, v.Attempts)
			}
			if cleared := c.percent == 0; cleared != (note(v, "cleared_by_base") != "") {
				t.Errorf("notes: %v", v.Notes)
			}
		})
	}
}

func TestAddingPairsUntilTheAnswerIsClear(t *testing.T) {
	enginetest.Slow(t)
	r := rand.New(rand.NewPCG(3, 4))
	reds := func(slowdown float64) (red int) {
		const comparisons, limit = 1000, 120
		for range comparisons {
			next := heavyTailed(r, 0.06)
			var values []float64
			for pairs := 2; ; pairs = min(stats.NextPairs(pairs), limit) {
				for len(values) < 2*pairs {
					values = append(values, slowdown*math.Exp(next()), math.Exp(next()))
				}
				if v := judged(t, nil, pairsOf(values...), gate.Policy{MaxPairs: limit}); v.Outcome == gate.Fail || v.Outcome == gate.Undecided {
					red++
					break
				} else if v.Outcome == gate.Pass {
					break
				}
			}
		}
		return red
	}
	if unchanged, slowed := reds(1), reds(1.1); unchanged > 25 || slowed < 950 {
		t.Errorf("of 1000: %d harmless changes red, and %d slow ones", unchanged, slowed)
	}
}

func TestCompareIsWelchsTest(t *testing.T) {
	before, after := []float64{100, 102, 98, 101, 99}, []float64{108, 118, 111, 115}
	sampled := func(samples []float64) []result.Run {
		runs := runsOf(samples[0])
		runs[0].Results[0].Samples = samples
		return runs
	}
	for basis, sides := range map[gate.Basis][2][]result.Run{
		gate.FromRuns:    {runsOf(before...), runsOf(after...)},
		gate.FromSamples: {sampled(before), sampled(after)},
	} {
		v, err := gate.Compare(sides[0], sides[1], gate.Policy{})
		if err != nil {
			t.Fatal(err)
		}
		// From scipy.stats.ttest_ind(log(after), log(before), equal_var=False).
		want, f := []float64{12.9471, 6.50172, 19.7825, 0.00493015}, v.Series[0]
		got := []float64{f.Change.Percent, f.Change.Low, f.Change.High, f.Change.P}
		if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a/b-1) < 1e-4 }) || f.Status != gate.Regressed || f.Basis != basis {
			t.Errorf("%s: %s by %s with %v, want %v", basis, f.Status, f.Basis, got, want)
		}
		if warned := note(v, "within_run_noise") != ""; warned != (basis == gate.FromSamples) {
			t.Errorf("%s: notes %v", basis, v.Notes)
		}
	}

	elsewhere := runsOf(103)
	elsewhere[0].Testbed = "other"
	v, err := gate.Compare(sampled([]float64{100, 0}), elsewhere, gate.Policy{})
	if err != nil || v.Series[0].Status != gate.Unstable || note(v, "assumed_noise") == "" || !strings.Contains(note(v, "testbeds_differ"), "rig, other") {
		t.Errorf("single values: %+v, %v", v, err)
	}
}

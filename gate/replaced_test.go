package gate_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"gatehouse/gate"
	"gatehouse/warehouse/result"
)

// named reads "benchmark name=value ...".
func named(name string, seconds float64) result.Result {
	words := strings.Fields(name)
	res := timing(words[0], seconds)
	res.Params = result.Params{}
	for _, param := range words[1:] {
		key, value, _ := strings.Cut(param, "=")
		res.Params[key] = value
	}
	return res
}

func TestASeriesThatCameIsJudgedAgainstTheLikeOneThatWent(t *testing.T) {
	suiteOf := func(names string, seconds float64) result.Run {
		run := runOf(timing("stays", 7))
		for name := range strings.SplitSeq(names, ", ") {
			run.Results = append(run.Results, named(name, seconds))
		}
		return run
	}
	for _, c := range []struct{ before, after, want string }{
		{"attn", "attention", "attention time < attn time"},
		{"attn", "attn v=2", "attn v=2 time < attn time"},
		{"a n=1 v=2", "a n=1", "a n=1 time < a n=1 v=2 time"},
		{"a n=1, a n=2", "a n=1, a n=3", "a n=3 time < a n=2 time"},
		{"a n=1, a n=2", "a n=1 v=2, a n=2 v=2", "a n=1 v=2 time < a n=1 time; a n=2 v=2 time < a n=2 time"},
		{"load, save", "io/save, io/load", "io/load time < load time; io/save time < save time"},
		{"a n=1, a n=2", "a n=3", ""},
		{"a rev=1", "a rev=2", ""},
		{"a", "a sweep=quick", ""},
		{"a n=1", "b n=2", ""},
	} {
		v := judged(t, slices.Repeat([]result.Run{suiteOf(c.before, 100)}, 6), []result.Run{suiteOf(c.after, 130)}, gate.Policy{})
		var got []string
		for _, f := range v.Series {
			if f.Replaces != nil && f.Status == gate.Regressed {
				got = append(got, fmt.Sprint(f.Series, " < ", *f.Replaces))
			}
		}
		slices.Sort(got)
		if advised := strings.Contains(note(v, "replaced"), "`gatehouse baseline rename "); strings.Join(got, "; ") != c.want || advised != (c.want != "") {
			t.Errorf("from %q to %q: got %q, and the notes %v", c.before, c.after, got, v.Notes)
		}
	}
}

func TestManySeriesGainAPrefix(t *testing.T) {
	before, after := runOf(), runOf()
	for i := range 300 {
		before.Results = append(before.Results, timing(fmt.Sprint("op", i), float64(1+i)))
		after.Results = append(after.Results, timing(fmt.Sprint("kernels/op", i), float64(1+i)))
	}
	if v := judged(t, slices.Repeat([]result.Run{before}, 6), []result.Run{after}, gate.Policy{}); v.Counts[gate.Unchanged] != 300 {
		t.Errorf("got %v", v.Counts)
	}
}

func TestATimeThatBecomesARate(t *testing.T) {
	for unit, want := range map[string]gate.Outcome{"ops/s": gate.Fail, "tokens/s": gate.Undecided} {
		rate := result.Result{Series: result.Series{Benchmark: "step", Metric: "throughput"}, Unit: unit, Better: result.Higher, Outcome: result.OK, Value: new(5.0)}
		if v := judged(t, runsOf(steady(0.1, 8)...), []result.Run{runOf(rate)}, gate.Policy{}); v.Outcome != want || len(v.Series) != 1 {
			t.Errorf("in %s it is %s: %+v", unit, v.Outcome, v.Series)
		}
	}
}

func TestTheBaseCommitJudgesARenamedSeriesWithoutHistory(t *testing.T) {
	runs := pairsOf(130, 100, 131, 100, 130, 101, 130, 100)
	for i := 0; i < len(runs); i += 2 {
		runs[i].Results[0].Benchmark = "train_step"
	}
	v := judged(t, nil, runs, gate.Policy{MaxPairs: 9, RanSuites: true})
	if f := v.Series[0]; len(v.Series) != 1 || f.Status != gate.Regressed || f.Benchmark != "train_step" || f.Pairs != 4 {
		t.Errorf("got %+v", v.Series)
	}
}

func TestACheapNewBenchmarkDoesNotStandInForOneThatWent(t *testing.T) {
	v := judged(t, runsOf(steady(100, 8)...), []result.Run{runOf(timing("other", 5))}, gate.Policy{RanSuites: true})
	if v.Outcome != gate.Fail || v.Counts[gate.Missing] != 1 || v.Counts[gate.New] != 1 {
		t.Errorf("got %s with %v", v.Outcome, v.Counts)
	}
}

package baselines_test

import (
	"slices"
	"testing"

	"gatehouse/baselines"
	"gatehouse/warehouse/result"
)

func TestAnImportedHistoryIsCarriedOnByItsOneHeir(t *testing.T) {
	sum := func(pkg string) result.Series {
		series := result.Series{Benchmark: "BenchmarkSum", Metric: "time", Params: result.Params{"procs": "4"}}
		if pkg != "" {
			series.Params["pkg"] = pkg
		}
		return series
	}
	run := func(value float64, packages ...string) result.Run {
		r := result.Run{Testbed: "ci"}
		for _, pkg := range packages {
			r.Results = append(r.Results, result.Result{Series: sum(pkg), Unit: "s", Outcome: result.OK, Value: &value})
		}
		return r
	}
	baseline := func(runs ...result.Run) *baselines.Baseline { return baselines.New("ci", result.HistoryOf(runs), nil) }

	imported := baseline(run(1, ""), run(2, ""))
	hasPast := func(series result.Series) bool { return imported.Find(series, "s") != nil }
	if got := baselines.Renamed(run(3, "a"), nil, hasPast).Results[0]; !hasPast(got.Series) {
		t.Errorf("%s has no past", got.Series)
	}
	if got := baselines.Renamed(run(3, "a", "b"), nil, hasPast).Results[0]; hasPast(got.Series) {
		t.Error("one of two packages took the past")
	}
	if b := baseline(run(1, ""), run(2, ""), run(3, "a")); len(b.Series) != 1 || !slices.Equal(b.Find(sum("a"), "s").Values, []float64{1, 2, 3}) {
		t.Errorf("got %+v", b.Series)
	}
	if b := baseline(run(1, ""), run(3, "a", "b")); len(b.Series) != 3 {
		t.Errorf("got %+v", b.Series)
	}
}

func TestAnImportedPytestHistoryGainsItsArguments(t *testing.T) {
	old := result.Track{Series: result.Series{Benchmark: "test_io.py::test_read[4]"}, Runs: []int{0}, Values: []float64{1}}
	own := result.Track{Series: result.Series{Benchmark: old.Benchmark, Params: result.Params{"workers": "4"}}, Runs: []int{1}, Values: []float64{2}}
	if got := baselines.RenamedTracks("ci", []result.Track{old, own}, nil); len(got) != 1 || got[0].Key() != own.Key() || !slices.Equal(got[0].Values, []float64{1, 2}) {
		t.Errorf("got %+v", got)
	}
}

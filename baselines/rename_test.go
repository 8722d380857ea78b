package baselines_test

import (
	"slices"
	"testing"

	"gatehouse/baselines"
	"gatehouse/warehouse/result"
)

func TestAChainOfRenamesKeepsOneHistory(t *testing.T) {
	named := func(benchmark string) result.Series { return result.Series{Benchmark: benchmark} }
	decisions := []result.Decision{{Kind: result.Rename, Selector: result.Selector{Benchmark: "a"}, NewName: "b"},
		{Kind: result.Mute}, {Kind: result.Rename, Selector: result.Selector{Benchmark: "b"}, NewName: "c"}}
	got := baselines.RenamedTracks("rig", []result.Track{
		{Series: named("a"), Runs: []int{0, 2}, Values: []float64{10, 12}, CVs: []float64{0, 0.2}, Disturbed: []int{2}},
		{Series: named("c"), Runs: []int{1, 3}, Values: []float64{11, 13}, CVs: []float64{0.1, 0.3}, Disturbed: []int{1}},
	}, decisions)
	if c := got[0]; len(got) != 1 || c.Benchmark != "c" || !slices.Equal(c.Values, []float64{10, 11, 12, 13}) ||
		!slices.Equal(c.CVs, []float64{0, 0.1, 0.2, 0.3}) || !slices.Equal(c.Disturbed, []int{1, 2}) {
		t.Errorf("got %+v", got)
	}
	if names := baselines.FormerNames("rig", named("c"), decisions); !slices.Equal(names, []string{"a", "b"}) {
		t.Errorf("c was called %q", names)
	}
}

func TestARenameChangesParametersAndMetrics(t *testing.T) {
	series := func(metric string, params result.Params) result.Series {
		return result.Series{Benchmark: "a*", Params: params, Metric: metric}
	}
	decisions := []result.Decision{
		{Kind: result.Rename, Selector: result.Selector{Benchmark: "a*"}, NewName: "a*", NewParams: result.Params{"v": "2"}},
		{Kind: result.Rename, Selector: result.Selector{Benchmark: "a*", Params: result.Params{"n": "1"}, Metric: "t"}, NewName: "a*", NewMetric: "time"}}
	first, second, last := series("t", result.Params{"n": "1"}), series("t", result.Params{"n": "1", "v": "2"}), series("time", result.Params{"v": "2"})
	names := func(all []result.Series) (got []string) {
		for _, s := range all {
			got = append(got, s.String())
		}
		return got
	}
	if got := names(baselines.FormerSeries("rig", last, decisions)); !slices.Contains(got, first.String()) || !slices.Contains(got, second.String()) {
		t.Errorf("it was called %q", got)
	}
	other, unrelated := series("time", result.Params{"v": "3"}), result.Series{Benchmark: "ab", Metric: "t"}
	for _, c := range []struct{ reported, want []result.Series }{
		{[]result.Series{first, other, unrelated}, []result.Series{last, other, unrelated}},
		{[]result.Series{first, last}, []result.Series{first, last}},
	} {
		var run result.Run
		for _, s := range c.reported {
			run.Results = append(run.Results, result.Result{Series: s})
		}
		var got []result.Series
		for _, res := range baselines.Renamed(run, decisions, func(result.Series) bool { return true }).Results {
			got = append(got, res.Series)
		}
		if !slices.Equal(names(got), names(c.want)) {
			t.Errorf("%v became %v", c.reported, got)
		}
	}
	tracks := baselines.RenamedTracks("rig", []result.Track{
		{Series: first, Runs: []int{0, 2}, Values: []float64{10, 99}}, {Series: last, Runs: []int{1, 2}, Values: []float64{11, 12}}}, decisions)
	if len(tracks) != 2 || !slices.Equal(tracks[0].Values, []float64{99}) || !slices.Equal(tracks[1].Values, []float64{10, 11, 12}) {
		t.Errorf("a run with both names gave %+v", tracks)
	}
}

func TestTheRenameCommandNamesOnlyWhatDiffers(t *testing.T) {
	old := result.Series{Benchmark: "a", Params: result.Params{"n": "1", "size": "8"}, Metric: "t"}
	for want, renamed := range map[string]result.Series{
		`a 'it'\''s $b'`:                                     {Benchmark: "it's $b", Params: old.Params, Metric: "t"},
		"a --param n=1 --new-param n=2":                      {Benchmark: "a", Params: result.Params{"n": "2", "size": "8"}, Metric: "t"},
		"--metric t --new-metric time --param n=1 -- a '-b'": {Benchmark: "-b", Params: result.Params{"size": "8"}, Metric: "time"},
	} {
		if got := baselines.RenameCommand(old, renamed); got != "gatehouse baseline rename "+want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

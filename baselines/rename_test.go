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

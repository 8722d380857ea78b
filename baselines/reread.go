package baselines

import (
	"slices"
	"strings"

	"gatehouse/warehouse/result"
)

// joinReread carries on the histories of tables that the first release read with other names. It took some measured
// columns, such as gpu_power, for parameters, and left a rate's unit in its name if that stood in full-width brackets.
func joinReread(tracks []result.Track) []result.Track {
	shown := map[string]bool{}
	for i := range tracks {
		if tracks[i].Restates != "" {
			shown[tracks[i].Metric] = true
		}
	}
	var index map[string]int // made only if some track needs it
	find := func(series result.Series) (int, bool) {
		if index == nil {
			index, tracks = map[string]int{}, slices.Clone(tracks)
			for i := range tracks {
				index[tracks[i].Key()] = i
			}
		}
		i, ok := index[series.Key()]
		return i, ok
	}
	for i := range tracks {
		old := tracks[i]
		name, measured := rereadName(&old, shown)
		if name.Metric == old.Metric && measured == nil {
			continue
		}
		isAbsent := func(metric string) bool {
			_, ok := find(result.Series{Benchmark: name.Benchmark, Params: name.Params, Metric: metric})
			return !ok
		}
		j, ok := find(name)
		if ok && tracks[j].Unit == old.Unit && !slices.ContainsFunc(measured, isAbsent) && !overlap(old.Runs, tracks[j].Runs) {
			old.Series, old.Restates = tracks[j].Series, tracks[j].Restates
			tracks[j], tracks[i].Runs = join(old, tracks[j]), nil
		}
	}
	if index == nil {
		return tracks
	}
	return slices.DeleteFunc(tracks, func(track result.Track) bool { return len(track.Runs) == 0 })
}

// rereadName returns the name that a track's column would get today, and its parameters that are shown as metrics.
func rereadName(old *result.Track, shown map[string]bool) (name result.Series, measured []string) {
	name = old.Series
	if at := strings.LastIndexByte(old.Metric, '_'); at > 0 && strings.Contains(old.Metric[at:], "/") && result.ParseUnit(old.Metric[at+1:]).Base == old.Unit {
		name.Metric = old.Metric[:at]
	}
	for param := range old.Params {
		if shown[param] {
			name.Params, measured = name.Params.Without(param), append(measured, param)
		}
	}
	return name, measured
}

// overlap reports whether two sorted lists of runs have one in common.
func overlap(a, b []int) bool {
	return slices.ContainsFunc(a, func(run int) bool { _, found := slices.BinarySearch(b, run); return found })
}

package baselines

import (
	"cmp"
	"slices"

	"gatehouse/warehouse/result"
)

// renamedTracks applies the renames in the order made, and joins each old history to any that has begun under the new name.
func renamedTracks(testbed string, tracks []result.Track, decisions []result.Decision) []result.Track {
	if !slices.ContainsFunc(decisions, isRename) {
		return joinImported(tracks)
	}
	var joined []result.Track
	index := map[[2]string]int{}
	for _, track := range tracks {
		track.Series = newName(testbed, track.Series, decisions)
		key := [2]string{track.Key(), track.Unit}
		if i, ok := index[key]; ok {
			joined[i] = join(joined[i], track)
		} else {
			index[key], joined = len(joined), append(joined, track)
		}
	}
	return joinImported(joined)
}

// Renamed returns a run, with its identity kept, whose series have the names of their histories.
// So code from before a rename is still compared with its past.
func Renamed(run result.Run, decisions []result.Decision, hasPast func(result.Series) bool) result.Run {
	names := make([]result.Series, len(run.Results))
	for i := range run.Results {
		names[i] = newName(run.Testbed, run.Results[i].Series, decisions)
	}
	if tookImported := takeImportedNames(names, hasPast); !tookImported && !slices.ContainsFunc(decisions, isRename) {
		return run
	}
	run.ID, _ = run.Identity()
	run.Results = slices.Clone(run.Results)
	for i := range run.Results {
		run.Results[i].Series = names[i]
	}
	return run
}

// FormerNames lists the names under which older code reports a series.
func FormerNames(testbed string, series result.Series, decisions []result.Decision) (names []string) {
	for _, decision := range decisions {
		former := result.Series{Benchmark: decision.Benchmark, Params: series.Params, Metric: series.Metric}
		if isRename(decision) && former.Benchmark != series.Benchmark && newName(testbed, former, decisions).Benchmark == series.Benchmark {
			names = append(names, former.Benchmark)
		}
	}
	return names
}

func isRename(decision result.Decision) bool { return decision.Kind == result.Rename }

func newName(testbed string, series result.Series, decisions []result.Decision) result.Series {
	for _, decision := range decisions {
		if isRename(decision) && decision.Matches(testbed, series) {
			series.Benchmark = decision.NewName
		}
	}
	return series
}

// join merges two tracks in the order of their runs.
func join(a, b result.Track) result.Track {
	both := a
	both.Better, both.Runs, both.Values, both.CVs = cmp.Or(b.Better, a.Better), nil, nil, nil
	both.Disturbed = slices.Sorted(slices.Values(slices.Concat(a.Disturbed, b.Disturbed)))
	take := func(from *result.Track, i int) {
		both.Runs, both.Values = append(both.Runs, from.Runs[i]), append(both.Values, from.Values[i])
		if len(a.CVs) > 0 && len(b.CVs) > 0 {
			both.CVs = append(both.CVs, from.CVs[i])
		}
	}
	for i, j := 0, 0; i < len(a.Runs) || j < len(b.Runs); {
		if j == len(b.Runs) || i < len(a.Runs) && a.Runs[i] <= b.Runs[j] {
			take(&a, i)
			i++
		} else {
			take(&b, j)
			j++
		}
	}
	return both
}

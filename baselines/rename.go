package baselines

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"gatehouse/internal/display"
	"gatehouse/warehouse/result"
)

// renamedTracks applies the renames in the order made, and joins each old history to any that has begun under the new name.
func renamedTracks(testbed string, tracks []result.Track, decisions []result.Decision) []result.Track {
	if !slices.ContainsFunc(decisions, isRename) {
		return joinWorkloads(joinReread(joinImported(tracks)))
	}
	own := map[string][]int{} // the runs that report each series under that very name
	for _, track := range tracks {
		own[track.Key()] = track.Runs
	}
	var joined []result.Track
	index := map[[2]string]int{}
	add := func(track result.Track) {
		key := [2]string{track.Key(), track.Unit}
		if i, ok := index[key]; ok {
			joined[i] = join(joined[i], track)
		} else if len(track.Runs) > 0 {
			index[key], joined = len(joined), append(joined, track)
		}
	}
	for _, track := range tracks {
		if name := newName(testbed, track.Series, decisions); name.Key() != track.Key() {
			// In a run that has both names they are two series.
			both := func(run int) bool { _, found := slices.BinarySearch(own[name.Key()], run); return found }
			add(partOf(track, both))
			track = partOf(track, func(run int) bool { return !both(run) })
			track.Series = name
		}
		add(track)
	}
	return joinWorkloads(joinReread(joinImported(joined)))
}

// partOf keeps some of a track's runs.
func partOf(track result.Track, keep func(run int) bool) result.Track {
	part := track
	part.Runs, part.Values, part.CVs = nil, nil, nil
	part.Disturbed = slices.DeleteFunc(slices.Clone(track.Disturbed), func(run int) bool { return !keep(run) })
	for i, run := range track.Runs {
		if !keep(run) {
			continue
		}
		part.Runs, part.Values = append(part.Runs, run), append(part.Values, track.Values[i])
		if i < len(track.CVs) {
			part.CVs = append(part.CVs, track.CVs[i])
		}
	}
	return part
}

// Renamed returns a run, with its identity kept, whose series have the names of their histories.
// So code from before a rename is still compared with its past.
func Renamed(run result.Run, decisions []result.Decision, hasPast func(result.Series) bool) result.Run {
	names, own := make([]result.Series, len(run.Results)), map[string]bool{}
	for i := range run.Results {
		names[i] = run.Results[i].Series
	}
	anyRename := slices.ContainsFunc(decisions, isRename)
	if anyRename {
		for _, name := range names {
			own[name.Key()] = true
		}
		for i := range names {
			if name := newName(run.Testbed, names[i], decisions); !own[name.Key()] {
				names[i] = name
			}
		}
	}
	if tookImported := takeImportedNames(names, hasPast); !tookImported && !anyRename {
		return run
	}
	run.ID, _ = run.Identity()
	run.Results = slices.Clone(run.Results)
	for i := range run.Results {
		run.Results[i].Series = names[i]
	}
	return run
}

// FormerSeries lists the series as which older code reports one, oldest first.
func FormerSeries(testbed string, series result.Series, decisions []result.Decision) []result.Series {
	if !slices.ContainsFunc(decisions, isRename) {
		return nil
	}
	names := []result.Series{series}
	for _, d := range slices.Backward(decisions) {
		if !isRename(d) {
			continue
		}
		back := result.Decision{Kind: result.Rename, NewName: d.Benchmark, NewParams: d.Params, NewMetric: d.Metric,
			Selector: result.Selector{Testbed: d.Testbed, Benchmark: d.NewName, Params: d.NewParams, Metric: cmp.Or(d.NewMetric, d.Metric)}}
		for _, name := range slices.Clone(names) {
			former, ok := back.Renames(testbed, name)
			if ok && !slices.ContainsFunc(names, func(known result.Series) bool { return known.Key() == former.Key() }) {
				names = append(names, former)
			}
		}
	}
	slices.Reverse(names)
	return slices.DeleteFunc(names[:len(names)-1], func(former result.Series) bool {
		return newName(testbed, former, decisions).Key() != series.Key()
	})
}

// FormerNames lists the other benchmarks among a series' FormerSeries.
func FormerNames(testbed string, series result.Series, decisions []result.Decision) (names []string) {
	for _, former := range FormerSeries(testbed, series, decisions) {
		if former.Benchmark != series.Benchmark && !slices.Contains(names, former.Benchmark) {
			names = append(names, former.Benchmark)
		}
	}
	return names
}

// RenameCommand is the command line that carries one series' history over to another. It names only
// what differs, so the series of a benchmark that changed alike share it.
func RenameCommand(old, renamed result.Series) string {
	operands, flags := []string{old.Benchmark}, []string{}
	if renamed.Benchmark != old.Benchmark {
		operands = append(operands, renamed.Benchmark)
	}
	if renamed.Metric != old.Metric {
		flags = append(flags, "--metric", display.ShellWord(old.Metric), "--new-metric", display.ShellWord(renamed.Metric))
	}
	differing := func(flag string, params, others result.Params) {
		for _, name := range slices.Sorted(maps.Keys(params)) {
			if other, ok := others[name]; !ok || other != params[name] {
				flags = append(flags, flag, display.ShellWord(name+"="+params[name]))
			}
		}
	}
	differing("--param", old.Params, renamed.Params)
	differing("--new-param", renamed.Params, old.Params)
	likeFlags := slices.ContainsFunc(operands, func(name string) bool { return strings.HasPrefix(name, "-") })
	for i := range operands {
		operands[i] = display.ShellWord(operands[i])
	}
	words := slices.Concat(operands, flags)
	if likeFlags {
		words = slices.Concat(flags, []string{"--"}, operands)
	}
	return "gatehouse baseline rename " + strings.Join(words, " ")
}

func isRename(decision result.Decision) bool { return decision.Kind == result.Rename }

func newName(testbed string, series result.Series, decisions []result.Decision) result.Series {
	for _, decision := range decisions {
		series, _ = decision.Renames(testbed, series)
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

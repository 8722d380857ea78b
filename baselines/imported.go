package baselines

import (
	"maps"
	"slices"
	"strings"

	"gatehouse/warehouse/result"
)

// A history that came from github-action-benchmark lacks parameters that the tools' own output has: the
// package of a lone Go benchmark, and the arguments of a pytest test. Such a history is carried on by the
// one series that has its name.

// imported returns the name that such a history has for a series, if that is another.
func imported(series result.Series) (result.Series, bool) {
	switch name := series.Benchmark; {
	case len(series.Params) == 0:
		return series, false
	case strings.HasPrefix(name, "Benchmark") && series.Params["pkg"] != "":
		series.Params = maps.Clone(series.Params)
		delete(series.Params, "pkg")
		return series, true
	case strings.HasSuffix(name, "]") && strings.Contains(name, ".py::"):
		series.Params = nil
		return series, true
	}
	return series, false
}

// successors maps the key of an imported name to the series that may carry it on, or to nil if several could.
func successors(all []result.Series) map[string]*result.Series {
	found := map[string]*result.Series{}
	for i, series := range all {
		if former, ok := imported(series); ok {
			if successor, taken := found[former.Key()]; !taken {
				found[former.Key()] = &all[i]
			} else if successor != nil && successor.Key() != series.Key() {
				found[former.Key()] = nil
			}
		}
	}
	return found
}

// joinImported joins each imported history to its successor's, if it is the older of the two.
func joinImported(tracks []result.Track) []result.Track {
	all := make([]result.Series, len(tracks))
	for i, track := range tracks {
		all[i] = track.Series
	}
	byFormer := successors(all)
	if len(byFormer) == 0 {
		return tracks
	}
	index := map[[2]string]int{}
	for i, track := range tracks {
		index[[2]string{track.Key(), track.Unit}] = i
	}
	tracks = slices.Clone(tracks)
	for i, old := range tracks {
		if successor := byFormer[old.Key()]; successor != nil {
			if j, ok := index[[2]string{successor.Key(), old.Unit}]; ok && old.Runs[0] <= tracks[j].Runs[0] {
				old.Series, old.Restates = tracks[j].Series, tracks[j].Restates
				tracks[j], tracks[i].Runs = join(old, tracks[j]), nil
			}
		}
	}
	return slices.DeleteFunc(tracks, func(track result.Track) bool { return len(track.Runs) == 0 })
}

// takeImportedNames gives each series that has no past but an imported one that one's name, and reports whether any took one.
func takeImportedNames(all []result.Series, hasPast func(result.Series) bool) (took bool) {
	byFormer := successors(all)
	if len(byFormer) == 0 {
		return false
	}
	for _, series := range all {
		delete(byFormer, series.Key())
	}
	for i, series := range all {
		if former, ok := imported(series); ok && byFormer[former.Key()] != nil && hasPast(former) && !hasPast(series) {
			all[i], took = former, true
		}
	}
	return took
}

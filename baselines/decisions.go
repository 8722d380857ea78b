package baselines

import (
	"cmp"
	"slices"
	"time"

	"gatehouse/warehouse/result"
)

// InForce returns the decisions that have not been undone, without the undos.
// An undo can itself be undone.
func InForce(decisions []result.Decision) []result.Decision {
	undone := map[string]bool{}
	var inForce []result.Decision
	for _, decision := range slices.Backward(decisions) {
		switch {
		case undone[decision.ID]:
		case decision.Kind == result.Undo:
			undone[decision.Undoes] = true
		default:
			inForce = append(inForce, decision)
		}
	}
	slices.Reverse(inForce)
	return inForce
}

// Muted returns the decision that mutes a series at this moment, or nil.
func (b *Baseline) Muted(series result.Series, now time.Time) *result.Decision {
	for i, decision := range b.decisions {
		if decision.Kind == result.Mute && now.Before(decision.Until) && decision.Matches(b.Testbed, series) {
			return &b.decisions[i]
		}
	}
	return nil
}

// Accepted returns the first acceptance of a slowdown in a series that covers this one, or nil. Covers is
// given the level that was accepted from, and the percent. The pull request is 0 for a step that is already on main.
func (b *Baseline) Accepted(series result.Series, pullRequest int, covers func(level, percent float64) bool) *result.Decision {
	for i, decision := range b.decisions {
		level, ok := decision.Levels[b.Testbed][series.Key()]
		forAnother := pullRequest != 0 && decision.PullRequest != 0 && pullRequest != decision.PullRequest
		if ok && decision.Kind == result.Accept && !forAnother && covers(level, decision.Percent) {
			return &b.decisions[i]
		}
	}
	return nil
}

// renamed applies the renames in the order made, and joins each old history
// to any that has begun under the new name.
func renamed(testbed string, tracks []result.Track, decisions []result.Decision) []result.Track {
	if !slices.ContainsFunc(decisions, isRename) {
		return tracks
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
	return joined
}

// Renamed returns a run with its benchmarks under their present names, so that
// code from before a rename is still compared with its history.
func (b *Baseline) Renamed(run result.Run) result.Run {
	if run.Testbed != b.Testbed {
		return run
	}
	if !slices.ContainsFunc(b.decisions, isRename) {
		return b.underImportedNames(run)
	}
	run.ID, _ = run.Identity()
	run.Results = slices.Clone(run.Results)
	for i := range run.Results {
		run.Results[i].Series = newName(b.Testbed, run.Results[i].Series, b.decisions)
	}
	return b.underImportedNames(run)
}

// FormerNames lists the names under which older code reports a series.
func (b *Baseline) FormerNames(series result.Series) (names []string) {
	for _, decision := range b.decisions {
		former := result.Series{Benchmark: decision.Benchmark, Params: series.Params, Metric: series.Metric}
		if isRename(decision) && former.Benchmark != series.Benchmark && newName(b.Testbed, former, b.decisions).Benchmark == series.Benchmark {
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

func join(a, b result.Track) result.Track {
	both := a
	both.Better, both.Runs, both.Values, both.CVs = cmp.Or(b.Better, a.Better), nil, nil, nil
	both.Disturbed = slices.Sorted(slices.Values(slices.Concat(a.Disturbed, b.Disturbed)))
	for i, j := 0, 0; i < len(a.Runs) || j < len(b.Runs); {
		if j == len(b.Runs) || i < len(a.Runs) && a.Runs[i] <= b.Runs[j] {
			appendPoint(&both, a, i)
			i++
		} else {
			appendPoint(&both, b, j)
			j++
		}
	}
	return both
}

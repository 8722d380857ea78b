package explorer

import (
	"slices"

	"gatehouse/warehouse/result"
)

// place is a case as one suite measures it on one testbed.
type place struct{ suite, testbed, lineage string }

// sighting is a case in one run.
type sighting struct {
	run    *entry
	series result.Series // any of its own
	worked bool          // some metric has a value
}

// supersedes puts the mainline first, so that a pull request never stands for a suite.
func (e *entry) supersedes(other *entry) bool {
	if e.tuning || other == nil {
		return !e.tuning
	}
	if mainline := e.Role == result.Mainline; mainline != (other.Role == result.Mainline) {
		return mainline
	}
	return e.order > other.order
}

// latestCases returns the lineages that each run is the latest of. The failure of a whole
// benchmark, cell or suite is a case that never recurs, so it lasts until a part of it works.
func (l *library) latestCases() map[*entry]map[string]bool {
	working := map[place][]sighting{}
	for at, seen := range l.latest {
		if suite := (place{suite: at.suite, testbed: at.testbed}); seen.worked {
			working[suite] = append(working[suite], seen)
		}
	}
	latest := map[*entry]map[string]bool{}
	for at, seen := range l.latest {
		if !seen.worked && slices.ContainsFunc(working[place{suite: at.suite, testbed: at.testbed}], seen.mendedBy) {
			continue
		}
		if latest[seen.run] == nil {
			latest[seen.run] = map[string]bool{}
		}
		latest[seen.run][at.lineage] = true
	}
	return latest
}

func (failure sighting) mendedBy(other sighting) bool {
	return other.run.supersedes(failure.run) && result.InCell(other.series, failure.series.Params) &&
		(failure.series.Metric == result.SuiteMetric || failure.series.Benchmark == other.series.Benchmark)
}

package explorer

import (
	"slices"

	"gatehouse/warehouse/result"
)

// caseID is a case as one suite measures it on one testbed.
type caseID struct{ suite, testbed, lineage string }

// caseInRun is a case in one run.
type caseInRun struct {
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
	working := map[caseID][]caseInRun{}
	for at, seen := range l.latest {
		if suite := (caseID{suite: at.suite, testbed: at.testbed}); seen.worked {
			working[suite] = append(working[suite], seen)
		}
	}
	latest := map[*entry]map[string]bool{}
	for at, seen := range l.latest {
		if !seen.worked && slices.ContainsFunc(working[caseID{suite: at.suite, testbed: at.testbed}], seen.fixedBy) {
			continue
		}
		if latest[seen.run] == nil {
			latest[seen.run] = map[string]bool{}
		}
		latest[seen.run][at.lineage] = true
	}
	return latest
}

func (failure caseInRun) fixedBy(other caseInRun) bool {
	return other.run.supersedes(failure.run) && result.InCell(other.series, failure.series.Params) &&
		(failure.series.Metric == result.SuiteMetric || failure.series.Benchmark == other.series.Benchmark)
}

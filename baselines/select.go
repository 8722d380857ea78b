package baselines

import (
	"cmp"
	"slices"
	"time"

	"gatehouse/warehouse/result"
)

// Ancestry is what git knows about the stored runs' commits, each spelt as it
// was stored. The zero value stands for no git history.
type Ancestry struct {
	// Depth counts the commits from the merge base back to each ancestor.
	Depth map[string]int
	// Unrelated commits are known, and are not the merge base or before it.
	Unrelated map[string]bool
	Shallow   bool // the history is cut off, so an unknown commit may be an ancestor

	Release      string // the newest tag at or before the merge base
	ReleaseDepth int
}

// lineUp returns the runs that may serve as a baseline, oldest first.
func lineUp(runs []result.Run, ancestry Ancestry, branch string, before time.Time) (line []result.Run, byTime bool) {
	var ancestors, unknown []result.Run
	for _, run := range runs {
		if _, ok := ancestry.Depth[run.Commit]; ok {
			ancestors = append(ancestors, run)
		} else if !ancestry.Unrelated[run.Commit] && (before.IsZero() || !run.Time.After(before)) {
			unknown = append(unknown, run)
		}
	}
	// The catalog is in order of time, which then orders the runs of one commit.
	slices.SortStableFunc(ancestors, func(a, b result.Run) int { return cmp.Compare(ancestry.Depth[b.Commit], ancestry.Depth[a.Commit]) })
	if len(ancestors) > 0 {
		if !ancestry.Shallow {
			return ancestors, false
		}
		unknown = slices.DeleteFunc(unknown, func(run result.Run) bool { return run.Time.After(ancestors[0].Time) })
	}
	if slices.ContainsFunc(unknown, func(run result.Run) bool { return run.Branch == branch }) {
		unknown = slices.DeleteFunc(unknown, func(run result.Run) bool { return run.Branch != branch && run.Branch != "" })
	}
	return append(unknown, ancestors...), len(unknown) > 0
}

// newest returns the ids of the runs at each suite's last commits. Counting by
// suite keeps a nightly suite's history from being crowded out, and counting
// commits keeps that of a suite whose results come in many files.
func newest(line []result.Run, commits int) []string {
	// One commit measured every night must not load without end.
	const runsPerCommit = 50
	type tally struct {
		commits map[string]bool
		runs    int
	}
	suites := map[string]*tally{}
	var ids []string
	for _, run := range slices.Backward(line) {
		suite := suites[run.Suite]
		if suite == nil {
			suite = &tally{commits: map[string]bool{}}
			suites[run.Suite] = suite
		}
		commit := cmp.Or(run.Commit, run.ID)
		if suite.runs/runsPerCommit < commits && (suite.commits[commit] || len(suite.commits) < commits) {
			suite.commits[commit], suite.runs, ids = true, suite.runs+1, append(ids, run.ID)
		}
	}
	slices.Reverse(ids)
	return ids
}

// upToCommit cuts the line after a commit's last run. It is empty if there is none.
func upToCommit(line []result.Run, commit string) []result.Run {
	for i, run := range slices.Backward(line) {
		if result.SameCommit(run.Commit, commit) {
			return line[:i+1]
		}
	}
	return nil
}

// upToRelease cuts the line at the newest tag.
func upToRelease(line []result.Run, ancestry Ancestry) []result.Run {
	for i, run := range slices.Backward(line) {
		if depth, ok := ancestry.Depth[run.Commit]; ok && ancestry.Release != "" && depth >= ancestry.ReleaseDepth {
			return line[:i+1]
		}
	}
	return nil
}

package baselines

import (
	"cmp"
	"math"
	"slices"
	"time"

	"gatehouse/baselines/fitting"
	"gatehouse/warehouse/result"
)

// Reach says how much history is needed: from a time on, and from each of some
// commits on. The zero Reach is all of it.
type Reach struct {
	Since   time.Time
	Commits []string
}

// CommitsToRead is how many of each suite's commits to read, with a baseline's worth before the first that is needed.
func (r Reach) CommitsToRead(catalog []result.Run, testbed string) int {
	if r.Since.IsZero() {
		return math.MaxInt
	}
	reached, needed := false, map[string]bool{}
	for _, run := range catalog {
		if run.Role == result.Mainline && run.Testbed == testbed {
			reached = reached || run.Time.After(r.Since) || slices.Contains(r.Commits, run.Commit)
			if reached {
				needed[cmp.Or(run.Commit, run.ID)] = true
			}
		}
	}
	return len(needed) + fitting.Window
}

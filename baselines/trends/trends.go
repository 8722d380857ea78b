// Package trends works out what has happened on main: the figures of the weekly
// report and of /metrics ([Of]), and the explorer's steps and slowdowns ([Track]).
// It is pure: no database, no clock, no wording. The gate's settings come in as a [Rule].
package trends

import (
	"cmp"
	"slices"
	"time"

	"gatehouse/baselines"
	"gatehouse/warehouse/result"
)

const day = 24 * time.Hour

// Mainline is all that is known at one moment.
type Mainline struct {
	Now        time.Time
	Repository string                // a web address; may be empty
	Baselines  []*baselines.Baseline // one for each testbed, with its whole history
	Runs       []result.Run          // of every role, oldest first
}

// Week is the seven days before a Mainline's Now. Every list has the worst first.
type Week struct {
	Start, End time.Time
	Repository string
	Commits    int // of main that were measured
	// Followed counts the series whose history is long enough to show a step.
	Followed int

	Histories []*History // every series that has a value
	Suites    []Suite
	// Regressions are those that landed or were fixed in the week, and after them all that still stand.
	Regressions, Improvements []Change
	Accepted                  []Acceptance
	Drifts                    []Drift
	Noisiest                  []Noise
	SilentSeries              []Silence
	SilentRunners             []Silence
	LastRuns                  []result.Run // of each testbed, newest first
}

// Of works out the week.
func Of(m Mainline, ruleFor RuleFor) *Week {
	w := &Week{Start: m.Now.Add(-7 * day), End: m.Now, Repository: m.Repository}
	commits := map[string]bool{}
	for _, b := range m.Baselines {
		histories := historiesOf(b, ruleFor, m.Now)
		w.Histories = append(w.Histories, histories...)
		w.SilentSeries = append(w.SilentSeries, silentSeries(b, histories, m.Now)...)
		for _, run := range b.Runs {
			if run.Time.After(w.Start) {
				commits[cmp.Or(run.Commit, run.ID)] = true
			}
		}
	}
	gated := slices.DeleteFunc(slices.Clone(w.Histories), func(c *History) bool { return !c.Gated() })
	for _, c := range gated {
		if len(c.Values) >= 2*levelRuns {
			w.Followed++
		}
	}
	w.Commits, w.Suites = len(commits), suitesOf(gated, m.Now)
	w.Regressions, w.Improvements = changesOf(gated, w.Start, m.Now)
	w.Accepted = acceptancesOf(gated, w.Start)
	w.Drifts, w.Noisiest = driftsOf(gated, m.Now), noisiest(gated, m.Now)
	w.SilentRunners = silentRunners(m.Runs, m.Now)
	w.LastRuns = lastRuns(m.Runs)
	return w
}

// groups divides items by a key, and keeps the order both of the groups and within them.
func groups[T any, K comparable](items []T, key func(T) K) (all [][]T) {
	places := map[K]int{}
	for _, item := range items {
		k := key(item)
		if _, known := places[k]; !known {
			places[k], all = len(all), append(all, nil)
		}
		all[places[k]] = append(all[places[k]], item)
	}
	return all
}

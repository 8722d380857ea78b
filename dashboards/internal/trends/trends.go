// Package trends works out what has happened on main: the figures of the weekly
// report and of /metrics. It is pure: no database, no clock, no wording.
package trends

import (
	"cmp"
	"slices"
	"time"

	"gatehouse/baselines"
	"gatehouse/gate"
	"gatehouse/warehouse/result"
)

const day = 24 * time.Hour

// Mainline is all that is known at one moment. dashboards.Mainline describes its fields.
type Mainline struct {
	Now        time.Time
	Repository string
	Baselines  []*baselines.Baseline
	Runs       []result.Run
	Jobs       []Job
	Policy     gate.Policy
}

// Job is what is left of one stored verdict.
type Job struct {
	Time              time.Time
	PullRequest       int
	Outcome           gate.Outcome
	Suspects, Cleared int // as in gate.Verdict
}

// Week is the seven days before a Mainline's Now. Every list has the worst first.
type Week struct {
	Start, End time.Time
	Repository string
	Commits    int // of main that were measured
	// Followed counts the series whose history is long enough to show a step.
	Followed int

	Courses []*Course // every series that has a value
	Suites  []Suite
	// Regressions are those that landed or were fixed in the week, and after them all that still stand.
	Regressions, Improvements []Change
	Accepted                  []Acceptance
	Drifts                    []Drift
	Noisiest                  []Noise
	SilentSeries              []Silence
	SilentRunners             []Silence
	Gate, GateBefore          Gate // this week and the one before
}

// Of works out the week.
func Of(m Mainline) *Week {
	w := &Week{Start: m.Now.Add(-7 * day), End: m.Now, Repository: m.Repository}
	commits := map[string]bool{}
	for _, b := range m.Baselines {
		courses := coursesOf(b, m.Policy, m.Now)
		w.Courses = append(w.Courses, courses...)
		w.SilentSeries = append(w.SilentSeries, silentSeries(b, courses, m.Now)...)
		for _, run := range b.Runs {
			if run.Time.After(w.Start) {
				commits[cmp.Or(run.Commit, run.ID)] = true
			}
		}
	}
	gated := slices.DeleteFunc(slices.Clone(w.Courses), func(c *Course) bool { return !c.Gated() })
	for _, c := range gated {
		if len(c.Values) >= 2*levelRuns {
			w.Followed++
		}
	}
	w.Commits, w.Suites = len(commits), suitesOf(gated, m.Now)
	w.Regressions, w.Improvements = changesOf(gated, w.Start, m.Now, m.Policy)
	w.Accepted = acceptancesOf(gated, w.Start)
	w.Drifts, w.Noisiest = driftsOf(gated, m.Now), noisiest(gated, m.Now)
	w.SilentRunners = silentRunners(m.Runs, m.Now)
	w.Gate, w.GateBefore = gateIn(m.Jobs, w.Start), gateIn(m.Jobs, w.Start.Add(-7*day))
	return w
}

// Gate counts a week's verdicts.
type Gate struct {
	Jobs, RedJobs                 int
	PullRequests, RedPullRequests int
	Suspects, Cleared             int // series that were measured again for looking worse, and those that then did not
	// Spared counts the jobs that had such series and passed.
	Spared int
}

func gateIn(jobs []Job, start time.Time) (g Gate) {
	all, red := map[int]bool{}, map[int]bool{}
	for _, job := range jobs {
		// A request to measure again is followed by the job's real verdict.
		if !job.Time.After(start) || job.Time.After(start.Add(7*day)) || job.Outcome == gate.Remeasure {
			continue
		}
		g.Jobs, g.Suspects, g.Cleared = g.Jobs+1, g.Suspects+job.Suspects, g.Cleared+job.Cleared
		all[job.PullRequest] = true
		if job.Outcome == gate.Fail {
			g.RedJobs, red[job.PullRequest] = g.RedJobs+1, true
		} else if job.Cleared > 0 {
			g.Spared++
		}
	}
	delete(all, 0)
	delete(red, 0)
	g.PullRequests, g.RedPullRequests = len(all), len(red)
	return g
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

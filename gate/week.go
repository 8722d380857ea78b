package gate

import (
	"cmp"
	"time"

	"gatehouse/baselines"
	"gatehouse/baselines/trends"
)

// Week is main's last seven days under a policy, and what the gate did in them.
type Week struct {
	*trends.Week
	Gate, GateBefore JobCounts // this week and the one before

	policy Policy
}

// WeekOf works out the seven days before main.Now. The jobs are those of the last two weeks.
func WeekOf(main trends.Mainline, policy Policy, jobs []Job) *Week {
	w := trends.Of(main, func(testbed string, s *baselines.Series) trends.Rule {
		rule := policy.RuleFor(testbed, s.Series)
		return trends.Rule{Direction: cmp.Or(rule.Better, s.Better), Threshold: rule.Tiers.Low, OnlyShown: policy.OnlyShows(testbed, s.Series, s.Restates)}
	})
	return &Week{w, countJobs(jobs, w.Start), countJobs(jobs, w.Start.Add(-week)), policy}
}

const week = 7 * 24 * time.Hour

// Severity is the tier that the gate would give a step for the worse.
func (w *Week) Severity(m trends.Move) Severity {
	f := Finding{Better: m.Direction, Status: Regressed}
	if m.Percent != nil {
		f.Change = &Change{Percent: *m.Percent, Low: *m.Percent, High: *m.Percent}
	}
	f.applyRule(w.policy.RuleFor(m.Testbed, m.Series.Series))
	return cmp.Or(f.Severity, Low)
}

// Job is what is left of one stored verdict.
type Job struct {
	Time              time.Time
	PullRequest       int // 0 for none
	Outcome           Outcome
	Suspects, Cleared int // as in Verdict
}

// JobCounts counts a week's verdicts.
type JobCounts struct {
	Jobs, RedJobs                 int
	Undecided                     int // of the red jobs
	PullRequests, RedPullRequests int
	Suspects, Cleared             int // series that were measured again for looking worse, and those that then did not
	// Spared counts the jobs that had such series and passed.
	Spared int
}

func countJobs(jobs []Job, start time.Time) (g JobCounts) {
	all, red := map[int]bool{}, map[int]bool{}
	for _, job := range jobs {
		// A request to measure again is followed by the job's real verdict.
		if !job.Time.After(start) || job.Time.After(start.Add(week)) || job.Outcome == Remeasure {
			continue
		}
		g.Jobs, g.Suspects, g.Cleared = g.Jobs+1, g.Suspects+job.Suspects, g.Cleared+job.Cleared
		all[job.PullRequest] = true
		if job.Outcome == Undecided {
			g.Undecided++
		}
		if job.Outcome.Red() {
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

package dashboards

import (
	"time"

	"gatehouse/baselines"
	"gatehouse/dashboards/internal/trends"
	"gatehouse/gate"
	"gatehouse/warehouse/result"
)

// Mainline is main's history up to a moment, from which the weekly report and the metrics are drawn.
type Mainline struct {
	Now        time.Time
	Repository string                // a web address, for links to commits; may be empty
	Baselines  []*baselines.Baseline // one for each testbed, with its whole history
	Runs       []result.Run          // of every role, oldest first, as a warehouse's Catalog has them
	Jobs       []Job                 // of the last two weeks
	Policy     gate.Policy
}

// Job is what the weekly report counts of one verdict.
type Job struct {
	Time              time.Time
	PullRequest       int // 0 for none
	Outcome           gate.Outcome
	Suspects, Cleared int // as in gate.Verdict
}

func (m Mainline) internal() trends.Mainline {
	jobs := make([]trends.Job, len(m.Jobs))
	for i, job := range m.Jobs {
		jobs[i] = trends.Job(job)
	}
	return trends.Mainline{Now: m.Now, Repository: m.Repository, Baselines: m.Baselines, Runs: m.Runs, Jobs: jobs, Policy: m.Policy}
}

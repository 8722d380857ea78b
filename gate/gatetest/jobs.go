package gatetest

import (
	"gatehouse/baselines/trends/trendstest"
	"gatehouse/gate"
)

// Jobs are those of the two weeks that end with trendstest.Eventful.
func Jobs() []gate.Job {
	return []gate.Job{
		{Time: trendstest.Day(15), PullRequest: 1, Outcome: gate.Fail},
		{Time: trendstest.Day(9), PullRequest: 2, Outcome: gate.Pass},
		{Time: trendstest.Day(5), PullRequest: 3, Outcome: gate.Fail, Suspects: 2, Cleared: 1},
		{Time: trendstest.Day(4), PullRequest: 3, Outcome: gate.Pass},
		{Time: trendstest.Day(3), PullRequest: 4, Outcome: gate.Remeasure},
		{Time: trendstest.Day(3), PullRequest: 4, Outcome: gate.Pass, Suspects: 2, Cleared: 2},
		{Time: trendstest.Day(1), Outcome: gate.Pass},
	}
}

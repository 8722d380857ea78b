package jobs

import (
	"context"
	"errors"
	"slices"

	"gatehouse/cmd/internal/grid"
	"gatehouse/cmd/internal/project"
	"gatehouse/warehouse/result"
)

// Run measures suites once and stores each run.
func Run(ctx context.Context, p *project.Project, s Selection) ([]result.Run, error) {
	suites, optional, err := selectSuites(p, s)
	if err == nil {
		suites, err = runnable(ctx, p, suites, optional)
	}
	if err != nil {
		return nil, err
	}
	b := newBench(p)
	b.job = p.Event.Job // separate local runs of one commit are attempts of one sitting
	b.filter, b.fresh = s.Filter, s.Fresh
	return b.record(ctx, ownCheckout(ctx, p, suites))
}

// Plan lists the cells that Run would measure. It runs no setup and stores nothing.
func Plan(ctx context.Context, p *project.Project, s Selection) (plan []grid.Planned, err error) {
	suites, _, err := selectSuites(p, s)
	if err != nil {
		return nil, err
	}
	b := newBench(p)
	b.filter, b.resumes = s.Filter, !s.Fresh
	c := ownCheckout(ctx, p, suites)
	for _, suite := range suites {
		suite.Quick = suite.Quick || p.Quick
		g, err := b.gridOf(ctx, c, suite)
		if err != nil {
			return nil, err
		}
		planned, err := g.Plan(ctx, p.Root)
		if err != nil {
			return nil, suite.Blame(err)
		}
		plan = append(plan, planned...)
	}
	return plan, nil
}

func (b *bench) record(ctx context.Context, c *checkout) ([]result.Run, error) {
	b.attempt++
	b.resumes = b.StoresResults()
	runs, failure := b.measure(ctx, c, nil)
	b.resumes = false
	if len(runs) == 0 {
		return nil, failure
	}
	added, err := b.StoreRuns(ctx, runs...)
	if err != nil {
		return runs, errors.Join(failure, err)
	}
	b.LogStored(runs, added)
	for _, journal := range b.journals {
		journal.Close()
	}
	if failure == nil && !slices.ContainsFunc(runs, project.Worked) {
		failure = errors.New("no benchmark worked: " + firstFailure(runs[0]))
	}
	return runs, failure
}

// firstFailure prefers what went wrong to what was skipped.
func firstFailure(run result.Run) string {
	i := slices.IndexFunc(run.Results, func(res result.Result) bool { return res.Outcome != result.Skipped })
	return run.Results[max(i, 0)].Message
}

package jobs

import (
	"context"
	"errors"
	"slices"

	"gatehouse/cmd/internal/project"
	"gatehouse/runners/grid"
	"gatehouse/warehouse/result"
)

// Run measures suites once and stores each run.
func (m *Measurer) Run(ctx context.Context, s Selection) ([]result.Run, error) {
	suites, optional, err := m.selectSuites(s)
	if err == nil {
		suites, err = m.runnable(ctx, suites, optional)
	}
	if err != nil {
		return nil, err
	}
	if len(s.Suites) == 0 {
		m.mentionNightly(suites)
	}
	m.job = m.place.CI.ID // separate local runs of one commit are attempts at one change
	m.filter, m.fresh = s.Filter, s.Fresh
	return m.record(ctx, m.ownCheckout(ctx, suites))
}

// Plan lists the cells that Run would measure. It runs no setup and stores nothing.
func (m *Measurer) Plan(ctx context.Context, s Selection) (plan []grid.Planned, err error) {
	suites, _, err := m.selectSuites(s)
	if err != nil {
		return nil, err
	}
	m.filter, m.resumes = s.Filter, !s.Fresh
	c := m.ownCheckout(ctx, suites)
	for _, suite := range suites {
		suite.Quick = suite.Quick || m.options.Quick
		g, err := m.gridOf(ctx, c, suite)
		if err != nil {
			return nil, err
		}
		planned, err := g.Plan(ctx, m.settings.Root)
		if err != nil {
			return nil, suite.Blame(err)
		}
		plan = append(plan, planned...)
	}
	return plan, nil
}

func (m *Measurer) record(ctx context.Context, c *checkout) ([]result.Run, error) {
	m.attempt++
	m.resumes = m.storage.Writable
	runs, failure := m.measure(ctx, c, nil)
	m.resumes = false
	if len(runs) == 0 {
		return nil, failure
	}
	added, err := m.storage.StoreRuns(ctx, runs...)
	if err != nil {
		return runs, errors.Join(failure, err)
	}
	m.storage.LogStored(project.Summarize(m.settings.Policy(), runs...), added)
	for _, journal := range m.journals {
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

package jobs

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"gatehouse/cmd/internal/grid"
	"gatehouse/cmd/internal/project"
	"gatehouse/runners"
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
	if b.resumes = false; len(runs) == 0 {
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
	if failure == nil && !slices.ContainsFunc(runs, worked) {
		failure = errors.New("no benchmark worked: " + firstFailure(runs[0]))
	}
	return runs, failure
}

// openJournal returns nil where it cannot be told later whether the code is still the same.
func (b *bench) openJournal(ctx context.Context, c *checkout, g grid.Grid, facts ...string) *grid.Journal {
	dir := filepath.Join(filepath.Dir(b.Warehouse()), "unfinished")
	journal, err := grid.OpenJournal(ctx, grid.Sitting{Dir: dir, Root: c.dir, Repo: b.Repo, Warehouse: b.Warehouse(),
		Suite: g.Suite, Cells: g.Cells, Fresh: b.fresh, Logf: b.Logf,
		Facts:   append(facts, c.commit, string(c.role), b.Testbed, b.File.Testbed, runners.Machine().Name()),
		Prepare: func() error { return b.PrepareFolder(dir) }})
	if err != nil {
		b.Logf("If this is interrupted it will start again: %v", err)
		return nil
	}
	b.journals = append(b.journals, journal)
	return journal
}

func worked(run result.Run) bool {
	return slices.ContainsFunc(run.Results, func(res result.Result) bool { return res.Outcome == result.OK })
}

// firstFailure prefers what went wrong to what was skipped.
func firstFailure(run result.Run) string {
	i := slices.IndexFunc(run.Results, func(res result.Result) bool { return res.Outcome != result.Skipped })
	return run.Results[max(i, 0)].Message
}

package jobs

import (
	"context"
	"errors"
	"slices"

	"gatehouse/warehouse/result"
)

// Run measures suites once and stores each whole run.
func (p *Project) Run(ctx context.Context, names []string) ([]result.Run, error) {
	suites, err := p.suites(ctx, names)
	if err != nil {
		return nil, err
	}
	b := p.newBench()
	b.job = p.event.Job // separate local runs of one commit are attempts of one sitting
	return b.record(ctx, p.ownCheckout(ctx, suites))
}

func (b *bench) record(ctx context.Context, c *checkout) ([]result.Run, error) {
	b.attempt++
	runs, failure := b.measure(ctx, c, nil)
	if len(runs) == 0 {
		return nil, failure
	}
	added, err := b.store(ctx, runs...)
	if err != nil {
		return runs, errors.Join(failure, err)
	}
	b.logStored(runs, added)
	if failure == nil && !slices.ContainsFunc(runs, worked) {
		failure = errors.New("no benchmark worked: " + runs[0].Results[0].Message)
	}
	return runs, failure
}

func worked(run result.Run) bool {
	return slices.ContainsFunc(run.Results, func(res result.Result) bool { return res.Outcome == result.OK })
}

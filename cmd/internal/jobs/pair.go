package jobs

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gatehouse/cmd/internal/project"
	"gatehouse/runners"
	"gatehouse/warehouse/result"
)

// measurePair takes turns at going first, which cancels a steady drift and any
// advantage of a warm cache. It reports whether any suite gave a pair.
func (p *pairing) measurePair(ctx context.Context, only seriesBySuite) (bool, error) {
	order := []*checkout{p.change, p.base}
	if p.pairs%2 == 1 {
		slices.Reverse(order)
	}
	p.attempt++
	if p.pairs > 0 {
		defer p.silence()() // the first pair has shown all that the suites have to say
	}
	var pair []result.Run
	for _, suite := range p.change.suites {
		if _, dropped := p.dropped[suite.Name]; dropped || only.skips(suite.Name) {
			continue
		}
		// The first pair is always tried: a few series may take far less than the whole suite did.
		if !p.affords(suite.Name, 2*min(p.pairs, 1)) {
			p.exhaust(suite.Name)
			continue
		}
		both, err := p.measureBoth(ctx, order, only, suite.Name)
		if err != nil {
			return false, err
		}
		if a := p.budgets[suite.Name]; a == nil || !a.exhausted {
			pair = append(pair, both...)
		}
	}
	p.keep(pair...)
	p.pairs++
	return len(pair) > 0, nil
}

// measureBoth measures one suite on both sides: in turns where that can be done, and else in this order.
func (p *pairing) measureBoth(ctx context.Context, order []*checkout, only seriesBySuite, suite string) (both []result.Run, _ error) {
	defer p.countAsTwo(suite)()
	second := &partner{checkout: order[1], measured: map[cellKey]runners.Measured{}}
	for _, side := range order {
		p.partner = second
		runs, err := p.measure(ctx, side, only, suite)
		p.partner = nil
		if side == p.base && ctx.Err() == nil && p.drop(ctx, suite, runs, err) {
			break
		}
		if err != nil {
			return nil, fmt.Errorf("at %s: %w", result.ShortCommit(side.commit), err)
		}
		both = append(both, runs...)
	}
	return both, nil
}

// drop gives a suite up if the base commit's measurement yielded nothing.
func (p *pairing) drop(ctx context.Context, suite string, runs []result.Run, failure error) bool {
	if failure == nil && len(runs) > 0 && !project.Worked(runs[0]) {
		failure = fmt.Errorf("suite %q: %s", suite, cmp.Or(firstFailure(runs[0]), "no benchmark worked"))
	}
	if failure == nil {
		return false
	}
	p.dropped[suite] = nil
	switch {
	case p.base.lacks[suite]:
	case p.worksAfresh(ctx, suite):
		p.note("base_check_failed", fmt.Sprintf("The base commit could not be measured, and this change mends that: %.300s", failure))
	default:
		p.dropped[suite] = fmt.Errorf("at the base commit %s: %w\nIn a fresh checkout this change fails too: a suite finds untracked files under $GATEHOUSE_WORKSPACE", result.ShortCommit(p.base.commit), failure)
	}
	return true
}

// worksAfresh tells a broken base from a suite that can run only in the user's own folder.
func (p *pairing) worksAfresh(ctx context.Context, suite string) bool {
	fresh, err := p.checkOut(ctx, p.change.commit, result.Reference, p.change.suites)
	if err != nil {
		return false
	}
	defer p.removeCheckout(ctx, fresh)
	runs, err := p.measure(ctx, fresh, nil, suite)
	return err == nil && len(runs) > 0 && project.Worked(runs[0])
}

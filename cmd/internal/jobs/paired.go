package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"gatehouse/cmd/internal/project"
	"gatehouse/gate"
	"gatehouse/internal/display"
	"gatehouse/internal/stats"
	"gatehouse/warehouse/result"
)

const (
	firstPairs = 5 // the fewest from which the trimmed mean drops an outlier
	checkPairs = 3 // enough where history has already spoken

	defaultMaxPairs   = 120
	defaultPairBudget = 15 * time.Minute
)

// pairing measures two checkouts in alternation, so that whatever the machine
// does at the time, it does to both.
type pairing struct {
	*Measurer
	change, base *checkout
	keep         func(...result.Run)
	redByHistory map[string]bool // by series: history alone would make it red
	pairs        int
	dropped      map[string]error // the suites that the base cannot run, and why; nil where that is no error
}

// until adds pairs while judge asks for them, up to the limits on their number
// and time. Only the series still in doubt are measured again.
//
// A suite that the base cannot run is an error, once the others are done.
func (p *pairing) until(ctx context.Context, only seriesBySuite, first int, judge func(maxPairs int) (*gate.Verdict, error)) error {
	p.dropped = map[string]error{}
	err := p.addPairs(ctx, only, first, judge)
	for _, suite := range p.change.suites {
		err = errors.Join(err, p.dropped[suite.Name])
	}
	return err
}

func (p *pairing) addPairs(ctx context.Context, only seriesBySuite, first int, judge func(maxPairs int) (*gate.Verdict, error)) error {
	limit := cmp.Or(p.settings.Flags.MaxPairs, p.settings.File.MaxPairs, defaultMaxPairs)
	budget := cmp.Or(p.settings.Flags.PairBudget, p.settings.File.PairBudget, defaultPairBudget)
	deadline := time.Now().Add(budget)
	for target := min(first, limit); ; target = min(stats.NextPairs(target), limit) {
		for p.pairs < target {
			if p.pairs >= first && time.Now().After(deadline) {
				p.note("pair_budget", fmt.Sprintf("Measuring beside the base commit stopped after %d pairs, when the pair_budget of %s ran out.", p.pairs, budget))
				return nil
			}
			measured, err := p.measurePair(ctx, only)
			if err != nil {
				return err
			}
			if !measured {
				_, err := judge(0)
				return err
			}
		}
		v, err := judge(limit)
		if err != nil {
			return err
		}
		only = p.next(v)
		if len(only) == 0 || p.pairs >= limit {
			return nil
		}
		p.log.Printf("After %d pairs, %s more.", p.pairs, display.Count(only.count(), "series needs", "series need"))
	}
}

// next picks the series that need more pairs. Those that are red by history go
// first, or noisy ones would use up the budget and a real slowdown end as unstable.
func (p *pairing) next(v *gate.Verdict) seriesBySuite {
	open := func(f gate.Finding) bool { return f.Status == gate.Suspect && f.Pairs > 0 }
	if first := seriesWhere(v, func(f gate.Finding) bool { return open(f) && p.redByHistory[f.Key()] }); len(first) > 0 {
		return first
	}
	return seriesWhere(v, open)
}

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
		var both []result.Run
		for _, side := range order {
			runs, err := p.measure(ctx, side, only, suite.Name)
			if side == p.base && ctx.Err() == nil && p.drop(ctx, suite.Name, runs, err) {
				break
			}
			if err != nil {
				return false, fmt.Errorf("at %s: %w", result.ShortCommit(side.commit), err)
			}
			both = append(both, runs...)
		}
		if a := p.budgets[suite.Name]; a == nil || !a.exhausted {
			pair = append(pair, both...)
		}
	}
	p.keep(pair...)
	p.pairs++
	return len(pair) > 0, nil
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

package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"gatehouse/gate"
	"gatehouse/internal/display"
	"gatehouse/internal/stats"
	"gatehouse/warehouse/result"
)

const (
	firstPairs = 2 // the fewest that show how much pairs differ

	defaultMaxPairs   = 120
	defaultPairBudget = 15 * time.Minute
)

// pairing measures two checkouts in alternation, so that whatever the machine
// does at the time, it does to both.
type pairing struct {
	*Measurer
	change, base *checkout
	keep         func(...result.Run)
	in           *gate.Input
	looksWorse   map[string]bool // by series, going by history
	pairs        int
	dropped      map[string]error // the suites that the base cannot run, and why; nil where that is no error
}

// until adds pairs while judge asks for them, up to the limits on their number
// and time. Only the series still in doubt are measured again.
//
// A suite that the base cannot run is an error, once the others are done.
func (p *pairing) until(ctx context.Context, only seriesBySuite, judge func(maxPairs int) (*gate.Verdict, error)) (outOfTime bool, err error) {
	p.dropped = map[string]error{}
	outOfTime, err = p.addPairs(ctx, only, judge)
	for _, suite := range p.change.suites {
		err = errors.Join(err, p.dropped[suite.Name])
	}
	return outOfTime, err
}

func (p *pairing) addPairs(ctx context.Context, only seriesBySuite, judge func(maxPairs int) (*gate.Verdict, error)) (outOfTime bool, err error) {
	limit := cmp.Or(p.settings.Flags.MaxPairs, p.settings.File.MaxPairs, defaultMaxPairs)
	budget := cmp.Or(p.settings.Flags.PairBudget, p.settings.File.PairBudget, defaultPairBudget)
	deadline, first := time.Now().Add(budget), min(firstPairs, limit)
	if only.hasWhole() {
		first = 1 // which shows what the suites have, so that the next can ask for less
	}
	for target := first; ; target = min(stats.NextPairs(target), limit) {
		for p.pairs < target {
			if p.pairs >= firstPairs && time.Now().After(deadline) {
				p.note("pair_budget", fmt.Sprintf("Measuring beside the base commit stopped after %d pairs, when the pair_budget of %s ran out.", p.pairs, budget))
				return true, nil
			}
			measured, err := p.measurePair(ctx, only)
			if err != nil {
				return false, err
			}
			if !measured {
				_, err := judge(0)
				return false, err
			}
		}
		v, err := judge(limit)
		if err != nil {
			return false, err
		}
		if only = p.next(v); len(only) == 0 || p.pairs >= limit {
			return false, nil
		}
		p.log.Printf("After %s, still in doubt: %s.", display.Count(p.pairs, "pair", "pairs"), only)
	}
}

// next picks the series that need more pairs. Those that history shows as worse go
// first, or noisy ones would use up the budget and a real slowdown end as unstable.
func (p *pairing) next(v *gate.Verdict) seriesBySuite {
	open := func(f gate.Finding) bool { return f.Status == gate.Suspect && f.Pairs > 0 }
	if first := seriesWhere(v, *p.in, func(f gate.Finding) bool { return open(f) && p.looksWorse[f.Key()] }); len(first) > 0 {
		return first
	}
	return seriesWhere(v, *p.in, open)
}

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

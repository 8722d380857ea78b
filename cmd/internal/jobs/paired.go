package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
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
	deadline, count := time.Now().Add(budget), min(firstPairs, limit)
	if only.hasWhole() {
		count = 1 // which shows what the suites have, so that the next can ask for less
	}
	for had := -1; ; {
		for range count {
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
		total, fewest := 0, 0
		for _, f := range v.Series {
			total += f.Pairs
		}
		// A side that has stopped reporting a series would be asked for it for ever.
		if only, fewest = p.next(v); len(only) == 0 || total == had {
			return false, nil
		}
		count, had = min(stats.NextPairs(fewest), limit)-fewest, total
		p.log.Printf("After %s, still in doubt: %s.", display.Count(fewest, "pair", "pairs"), only)
	}
}

// next picks the series that need more pairs, and gives the fewest that one of them has. Those that history
// shows as worse go first, or noisy ones would use up the budget and a real slowdown end as unstable.
func (p *pairing) next(v *gate.Verdict) (only seriesBySuite, fewest int) {
	open := func(f gate.Finding) bool { return f.Status == gate.Suspect && f.Pairs > 0 }
	urgent := func(f gate.Finding) bool { return open(f) && p.looksWorse[f.Key()] }
	pick := open
	if slices.ContainsFunc(v.Series, urgent) {
		pick = urgent
	}
	for _, f := range v.Series {
		if pick(f) && (fewest == 0 || f.Pairs < fewest) {
			fewest = f.Pairs
		}
	}
	return seriesWhere(v, *p.in, pick), fewest
}

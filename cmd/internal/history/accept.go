package history

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"gatehouse/cmd/internal/project"
	"gatehouse/gate"
	"gatehouse/warehouse"
	"gatehouse/warehouse/result"
)

// AcceptSteps records that these regressions on main were intended.
func AcceptSteps(ctx context.Context, p *project.Project, steps []gate.Finding, by, reason string, pullRequest int) error {
	var decisions []result.Decision // one for each size
	for _, f := range steps {
		percent := f.Threshold
		if f.Change != nil {
			// Later runs will still move the estimate of the new level.
			percent = math.Ceil(math.Abs(f.Change.Percent) + f.Threshold/2)
		}
		i := slices.IndexFunc(decisions, func(d result.Decision) bool { return d.Percent == percent && d.Testbed == f.Testbed })
		if i < 0 {
			i = len(decisions)
			decisions = append(decisions, result.Decision{Kind: result.Accept, Time: time.Now(), Author: cmp.Or(by, "unknown"),
				Reason: reason, Selector: result.Selector{Testbed: f.Testbed, Benchmark: f.Benchmark}, Percent: percent, PullRequest: pullRequest,
				Levels: map[string]map[string]float64{f.Testbed: {}}})
		}
		decisions[i].Levels[f.Testbed][f.Key()] = *f.Baseline
		if decisions[i].Benchmark != f.Benchmark {
			decisions[i].Benchmark = ""
		}
	}
	if len(decisions) == 0 {
		return nil
	}
	return p.Write(ctx, func(w *warehouse.Warehouse) error {
		for _, decision := range decisions {
			if _, err := w.Decide(ctx, decision); err != nil {
				return err
			}
		}
		return nil
	})
}

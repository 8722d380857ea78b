package gate

import (
	"cmp"
	"slices"

	"gatehouse/baselines"
)

// beyondPastSpikes returns the suspects, less those that the past of all the tests
// would match too often.
//
// Real noise has spikes that no formula predicts: each series rarely, but among
// hundreds some series in most runs. So the past runs are replayed as if each
// were the change. The worst n suspects stand only if hardly any of those runs
// had even half as many series as far out.
func beyondPastSpikes(suspects, tests []*seriesTest, budget float64) map[*seriesTest]bool {
	if len(suspects) == 0 {
		return nil
	}
	attempts, runs := 1, 0
	for _, t := range suspects {
		attempts = max(attempts, min(len(t.distances), confirming))
	}
	for _, t := range tests {
		runs = max(runs, len(t.model.Costs))
	}
	score := func(t *seriesTest) float64 { return t.agreed() / t.estimate.Error }
	slices.SortStableFunc(suspects, func(a, b *seriesTest) int { return cmp.Compare(score(b), score(a)) })

	spikes := pastSpikes(tests, attempts)
	// One odd run in a short history is not yet a habit.
	allowed := max(int(budget*float64(runs+1)), 1)
	for ; len(suspects) > 0; suspects = suspects[:len(suspects)-1] {
		n, matched := len(suspects), 0
		for _, scores := range spikes {
			if half := (n + 1) / 2; len(scores) >= half && scores[len(scores)-half] >= score(suspects[n-1]) {
				matched++
			}
		}
		if matched <= allowed {
			break
		}
	}
	confirmed := make(map[*seriesTest]bool, len(suspects))
	for _, t := range suspects {
		confirmed[t] = true
	}
	return confirmed
}

type pastRun struct {
	baseline *baselines.Baseline
	index    int
}

// pastSpikes returns, for each past run, the sorted scores of the series that
// stayed past the threshold for so many runs, came back, and were not ordinary for main.
func pastSpikes(tests []*seriesTest, length int) map[pastRun][]float64 {
	spikes := map[pastRun][]float64{}
	for _, t := range tests {
		f := t.model
		ended := len(f.Residuals)
		for ended > 0 && f.Residuals[ended-1] >= t.gap {
			ended--
		}
		for i := 0; i+length <= ended; i++ {
			distance := slices.Min(f.Residuals[i : i+length])
			if distance <= 0 || distance < t.gap {
				continue
			}
			// Its own excursion does not count as an earlier one.
			if t.excursions(f.Level+distance, length)-1 < max(length, 2) {
				run := pastRun{t.baseline, f.Runs[i]}
				spikes[run] = append(spikes[run], distance/f.Error)
			}
		}
	}
	for _, scores := range spikes {
		slices.Sort(scores)
	}
	return spikes
}

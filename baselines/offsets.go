package baselines

import (
	"fmt"
	"maps"
	"slices"

	"gatehouse/baselines/fitting"
	"gatehouse/baselines/symptoms"
	"gatehouse/internal/stats"
	"gatehouse/warehouse/result"
)

// score is how slow one run was as a whole.
type score struct {
	run     int
	machine string  // its cards, or else its host
	cost    float64 // the median over its series
	// offset is the cost less that of the typical machine at the time.
	offset      float64
	amongOthers bool // other machines ran both before and after it
}

// scores lists the last fitting.Window runs of each suite.
func (b *Baseline) scores() map[string][]score {
	costs := make([][]float64, len(b.Runs))
	for _, s := range b.Series {
		values := fitting.Recent(s.Values, fitting.Window)
		showsSpeed := s.Better != "" && s.Restates == "" && symptoms.Timed(s.Unit)
		if !showsSpeed || len(values) == 0 || slices.Min(values) <= 0 {
			continue
		}
		own := stats.CostFor(s.Better == result.Higher, values).OfAll(values)
		usual := stats.Median(own)
		for i, run := range fitting.Recent(s.Runs, fitting.Window) {
			costs[run] = append(costs[run], own[i]-usual)
		}
	}
	bySuite := map[string][]score{}
	for i := range b.Runs {
		if run := &b.Runs[i]; len(costs[i]) > 0 && len(runnersOf(run)) > 0 {
			bySuite[run.Suite] = fitting.Recent(append(bySuite[run.Suite], score{run: i, machine: machineOf(run), cost: stats.Median(costs[i])}), fitting.Window)
		}
	}
	return bySuite
}

func machineOf(run *result.Run) string {
	var hosts, cards [][2]string
	for _, r := range runnersOf(run) {
		if r.Device == "" {
			hosts = append(hosts, r.id())
		} else {
			cards = append(cards, r.id())
		}
	}
	if len(cards) > 0 {
		return fmt.Sprint(cards)
	}
	return fmt.Sprint(hosts)
}

// setOffsets compares each run with the nearest ones of other machines, which
// takes out the steps that main has made. Those machines have offsets of their
// own, so it goes round until they settle. It needs two machines.
func setOffsets(scores []score) bool {
	const rounds = 20
	runs := map[string][]int{}
	for i, s := range scores {
		runs[s.machine] = append(runs[s.machine], i)
	}
	if len(runs) < 2 {
		return false
	}
	near := make([][]int, len(scores))
	for i := range scores {
		before, after := othersNear(scores, i, -1), othersNear(scores, i, 1)
		near[i], scores[i].amongOthers = append(before, after...), len(before) > 0 && len(after) > 0
	}
	// A machine with few runs keeps an offset of zero, or it would absorb main's own movement.
	regular := slices.DeleteFunc(slices.Sorted(maps.Keys(runs)), func(machine string) bool { return len(runs[machine]) < fewestRuns })
	offsets := map[string]float64{}
	offsetOf := func(i int) float64 {
		levels := make([]float64, len(near[i]))
		for k, other := range near[i] {
			levels[k] = scores[other].cost - offsets[scores[other].machine]
		}
		return scores[i].cost - stats.Median(levels)
	}
	for range rounds {
		for _, machine := range regular {
			own := make([]float64, len(runs[machine]))
			for k, i := range runs[machine] {
				own[k] = offsetOf(i)
			}
			offsets[machine] = stats.Median(own)
		}
	}
	// Of two machines the faster is the typical one: faults slow a machine down.
	typical := 0.0
	if len(regular) > 1 {
		typical = slices.Sorted(maps.Values(offsets))[(len(regular)-1)/2]
	}
	for i := range scores {
		scores[i].offset = offsetOf(i) - typical
	}
	return true
}

func othersNear(scores []score, i, direction int) (others []int) {
	for k := i + direction; k >= 0 && k < len(scores) && len(others) < neighbours; k += direction {
		if scores[k].machine != scores[i].machine {
			others = append(others, k)
		}
	}
	return others
}

package baselines

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"gatehouse/baselines/fitting"
	"gatehouse/internal/stats"
	"gatehouse/warehouse/result"
)

const (
	// slowOffset is where a runner starts to use up most of the default threshold of 5%.
	slowOffset = 0.03
	// fewestRuns keeps a pair of flukes from marking a runner as slow.
	fewestRuns = 3
	// neighbours is how many runs of other machines, on each side, show where main stood at the time.
	neighbours = 3
)

// Runner is a host, or one card, and how it compares with its testbed on main.
type Runner struct {
	Testbed string `json:"testbed"`
	Host    string `json:"host"`
	Device  string `json:"device,omitempty"` // a card's id; empty for a host
	// Suite is the one in which it is slow, or else that it ran most, and Runs counts its runs of that.
	Suite string `json:"suite"`
	Runs  int    `json:"runs"`
	// Offset is how much slower it is than the testbed's typical machine, in percent, give or
	// take Margin. It is nil with nothing to compare with, and Margin is with too few runs.
	Offset *float64 `json:"offset"`
	Margin *float64 `json:"margin"`
	Slow   bool     `json:"slow"`
	// Apart says that all its runs came before or after the others', so main itself may have moved.
	Apart bool `json:"apart,omitempty"`
}

// Ran reports whether a run used this host or card.
func (r Runner) Ran(run *result.Run) bool {
	return slices.ContainsFunc(runnersOf(run), func(other Runner) bool { return other.id() == r.id() })
}

// id follows a card with a UUID from host to host, as it must where each job's container has a new name.
func (r Runner) id() [2]string {
	if strings.HasPrefix(r.Device, "GPU-") || strings.HasPrefix(r.Device, "MIG-") {
		return [2]string{"", r.Device}
	}
	return [2]string{r.Host, r.Device}
}

func runnersOf(run *result.Run) (runners []Runner) {
	add := func(r Runner) {
		if r != (Runner{}) && !slices.Contains(runners, r) {
			runners = append(runners, r)
		}
	}
	add(Runner{Host: run.Host})
	for _, device := range run.Devices {
		add(Runner{Host: device.Host})
		if device.ID != "" {
			add(Runner{Host: cmp.Or(device.Host, run.Host), Device: device.ID})
		}
	}
	return runners
}

// Runners compares each host and card with the others, in each suite's last
// fitting.Window runs. Slow ones come first, then each host before its cards.
func (b *Baseline) Runners() []Runner {
	chosen := map[[2]string]Runner{}
	bySuite := b.scores()
	for _, suite := range slices.Sorted(maps.Keys(bySuite)) {
		for id, r := range b.runnersIn(suite, bySuite[suite]) {
			if old, known := chosen[id]; !known || r.tellsMoreThan(old) {
				chosen[id] = r
			}
		}
	}
	place := func(r Runner) int {
		if r.Slow {
			return 0
		}
		return 1
	}
	return slices.SortedFunc(maps.Values(chosen), func(a, b Runner) int {
		return cmp.Or(cmp.Compare(place(a), place(b)), cmp.Compare(a.Host, b.Host), cmp.Compare(a.Device, b.Device))
	})
}

// tellsMoreThan prefers the suite in which a runner is slowest, and else the one that it ran most.
func (r Runner) tellsMoreThan(other Runner) bool {
	if other.Slow {
		return r.Slow && *r.Offset > *other.Offset
	}
	return r.Slow || r.Runs > other.Runs
}

func (b *Baseline) runnersIn(suite string, scores []score) map[[2]string]Runner {
	runners, runs := map[[2]string]Runner{}, map[[2]string][]score{}
	compared := setOffsets(scores)
	for _, s := range scores {
		for _, r := range runnersOf(&b.Runs[s.run]) {
			runners[r.id()], runs[r.id()] = r, append(runs[r.id()], s)
		}
	}
	for id, r := range runners {
		r.Testbed, r.Suite, r.Runs = b.Testbed, suite, len(runs[id])
		if compared {
			r.estimate(runs[id])
		}
		runners[id] = r
	}
	return runners
}

func (r *Runner) estimate(runs []score) {
	offsets := make([]float64, len(runs))
	for i, s := range runs {
		offsets[i] = s.offset
	}
	offset := stats.Median(offsets)
	r.Offset, r.Apart = new(100*math.Expm1(offset)), !slices.ContainsFunc(runs, func(s score) bool { return s.amongOthers })
	if len(runs) < fewestRuns {
		return
	}
	for i := range offsets {
		offsets[i] -= offset
	}
	// The variance of a median, and as much again for the runs that it is compared with.
	freedom := float64(len(runs) - 1)
	margin := stats.Estimate{Error: max(stats.Scale(offsets), fitting.LeastNoise) * math.Sqrt(math.Pi/freedom), Freedom: freedom}.Margin(0.95)
	r.Margin, r.Slow = new(100*margin), offset >= slowOffset && offset > margin
}

package bench

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

func TestSampleInterleavesWithinItsLimits(t *testing.T) {
	for budget, want := range map[time.Duration][]Values{
		0:   {{Warmup: []float64{1}, Samples: []float64{3, 5}}, {Warmup: []float64{2}, Samples: []float64{4, 6}}},
		7:   {{Warmup: []float64{1}, Samples: []float64{3, 5, 7}}, {Warmup: []float64{2}, Samples: []float64{4, 6, 8}}},
		100: {{Warmup: []float64{1}, Samples: []float64{3, 5, 7, 9}}, {Warmup: []float64{2}, Samples: []float64{4, 6, 8, 10}}},
	} {
		var calls time.Duration
		probe := func() (float64, error) {
			calls++
			return float64(calls), nil
		}
		got, err := Schedule{Warmup: 1, Min: 2, Max: 4, Budget: budget}.Sample(new(Rule), func() time.Duration { return calls }, probe, probe)
		if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(Values{}, "Began", "Ended")); err != nil || diff != "" {
			t.Errorf("budget %d: %v %s", budget, err, diff)
		}
	}
}

type countingPacer struct {
	Rule
	asked int
}

func (p *countingPacer) Next(progress Progress) Order {
	p.asked++
	return p.Rule.Next(progress)
}

func TestShortStepsAreOrderedManyAtATime(t *testing.T) {
	var pacer countingPacer // one for both loops, as in a worker
	for _, quick := range []bool{false, true} {
		var now time.Duration
		pacer.asked = 0
		schedule := Timing{}.For(quick)
		values, err := schedule.Sample(&pacer, func() time.Duration { return now }, func() (float64, error) {
			now += time.Microsecond
			return now.Seconds(), nil
		})
		// For the warm-up, the fewest samples, the rest, and the order to stop.
		if err != nil || len(values[0].Samples) != schedule.Max || pacer.asked != 4 {
			t.Errorf("asked %d times for %v: %v", pacer.asked, values, err)
		}
	}
}

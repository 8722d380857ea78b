package bench

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"gatehouse/internal/stats"
)

func TestStoppingRule(t *testing.T) {
	for name, test := range map[string]struct {
		timing        Timing
		spread        float64 // of the samples, each of which takes a second
		warmup, taken int
		note          string
	}{
		"tight":              {Timing{}, 0.001, 5, 30, ""},
		"neither":            {Timing{}, 0.1, 5, 50, ""},
		"loose":              {Timing{}, 1, 5, 50, "iterations (50) ended it with the median known only to ±"},
		"slow":               {Timing{MaxTime: 15 * time.Second}, 0.001, 5, 10, "max_time (15s) cut it short after 10 of 50 samples"},
		"slow to warm up":    {Timing{MaxTime: 2 * time.Second}, 0.001, 2, 1, "max_time (2s) cut it short after 1 of 50 samples"},
		"default time limit": {Timing{Iterations: 1000}, 1, 5, 295, "max_time (5m0s) cut it short after 295 of 1000 samples"},
		"few iterations":     {Timing{Warmup: 1, Iterations: 3}, 1, 1, 3, ""},
		"many samples":       {Timing{MinIterations: 80}, 0.001, 5, 80, ""},
	} {
		random := rand.New(rand.NewPCG(1, 2))
		var now time.Duration
		values, err := test.timing.For(false).Sample(new(Rule), func() time.Duration { return now }, func() (float64, error) {
			now += time.Second
			return 1 + test.spread*random.Float64(), nil
		})
		if err != nil {
			t.Fatal(err)
		}
		got := values[0]
		if len(got.Warmup) != test.warmup || len(got.Samples) != test.taken || !strings.HasPrefix(got.Note, test.note) ||
			(got.Note == "") != (test.note == "") || got.Overdue != strings.HasPrefix(test.note, "max_time") {
			t.Errorf("%s: %d warm-up and %d timed iterations, noting %q", name, len(got.Warmup), len(got.Samples), got.Note)
		}
	}
}

func TestIntervalHoldsTheMedianOfSkewedTimes(t *testing.T) {
	const trials, median = 2000, 1 + 0.693147
	random := rand.New(rand.NewPCG(3, 4))
	held := 0
	for range trials {
		samples := make([]float64, 50)
		for i := range samples {
			samples[i] = 1 + random.ExpFloat64()
		}
		if found := stats.Median(samples); max(median/found-1, 1-median/found) <= relativeInterval(samples) {
			held++
		}
	}
	if held < 0.91*trials || held > 0.98*trials {
		t.Errorf("the 95%% interval held the median in %d of %d trials", held, trials)
	}
}

func TestBadTiming(t *testing.T) {
	for want, timing := range map[string]Timing{"negative": {Warmup: -1}, "raise iterations": {Iterations: 5, MinIterations: 6}} {
		if err := timing.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v", timing, err)
		}
	}
}

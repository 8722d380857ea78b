package bench

import (
	"fmt"
	"math"
	"slices"
	"time"

	"gatehouse/internal/stats"
)

// Probe takes one sample, in seconds.
type Probe func() (float64, error)

// Schedule says how many samples to take.
type Schedule struct {
	Warmup   int
	Min, Max int
	// Budget ends sampling between Min and Max, so that a slow machine takes
	// fewer samples and not more time.
	Budget time.Duration
	// Precision ends it between Min and Max too, once the 95% interval of every
	// median is within this fraction of it on either side. 0: never.
	Precision float64
	// Limit ends warm-up and sampling even before Min, after one sample. 0: none.
	Limit time.Duration
}

// looseInterval is too wide to show the regressions that a gate looks for.
const looseInterval = 0.05

// Sample calls the probes in turn, round after round. Each one's samples thus
// span the whole run, and a short disturbance touches a few of every probe's
// and not all of one's. The clock is a parameter because the ranks of a
// collective have to stop in the same round: they do if their clocks and their
// probes give the same readings.
func (s Schedule) Sample(clock func() time.Duration, probes ...Probe) ([]Values, error) {
	values := make([]Values, len(probes))
	start := clock()
	var elapsed time.Duration
	began := time.Now()
	for round := 0; len(probes) > 0; round++ {
		warming := round < s.Warmup && !s.overdue(elapsed)
		for i, probe := range probes {
			seconds, err := probe()
			switch {
			case err != nil:
				return nil, err
			case warming:
				values[i].Warmup = append(values[i].Warmup, seconds)
			default:
				values[i].Samples = append(values[i].Samples, seconds)
			}
		}
		elapsed = clock() - start
		if warming {
			began = time.Now()
		} else if s.enough(values, elapsed) {
			break
		}
	}
	for i := range values {
		values[i].Note, values[i].Overdue = s.caveat(values[i].Samples, elapsed), s.overdue(elapsed)
		values[i].Began, values[i].Ended = began, time.Now()
	}
	return values, nil
}

func (s Schedule) overdue(elapsed time.Duration) bool { return s.Limit > 0 && elapsed >= s.Limit }

// enough is the stopping rule.
func (s Schedule) enough(values []Values, elapsed time.Duration) bool {
	switch taken := len(values[0].Samples); {
	case taken >= s.Max, s.overdue(elapsed):
		return true
	case taken < s.Min:
		return false
	}
	loose := func(v Values) bool { return !(relativeInterval(v.Samples) < s.Precision) }
	return elapsed >= s.Budget || !slices.ContainsFunc(values, loose)
}

// caveat names the limit that ended sampling before the samples were good enough.
func (s Schedule) caveat(samples []float64, elapsed time.Duration) string {
	interval := relativeInterval(samples)
	switch taken := len(samples); {
	case taken < s.Max && s.overdue(elapsed) && (taken < s.Min || !(interval < s.Precision)):
		return fmt.Sprintf("max_time (%v) cut it short after %d of %d samples", s.Limit, taken, s.Max)
	case taken >= s.Max && s.Precision > 0 && interval > looseInterval && !math.IsInf(interval, 0):
		return fmt.Sprintf("iterations (%d) ended it with the median known only to ±%.0f%%", s.Max, 100*interval)
	}
	return ""
}

// relativeInterval is half the width of the median's 95% interval, as a fraction
// of the median. It comes from ranks alone, since times are far from normal.
func relativeInterval(samples []float64) float64 {
	low, high, found := stats.MedianInterval(samples)
	if !found {
		return math.Inf(1)
	}
	return (high - low) / 2 / stats.Median(samples)
}

// Stopwatch returns a clock that starts now.
func Stopwatch() func() time.Duration {
	start := time.Now()
	return func() time.Duration { return time.Since(start) }
}

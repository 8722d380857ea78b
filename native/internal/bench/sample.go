package bench

import "time"

// Probe takes one sample, in seconds.
type Probe func() (float64, error)

// Schedule says how many samples to take.
type Schedule struct {
	Warmup   int
	Min, Max int
	// Budget ends sampling between Min and Max, so that a slow machine takes
	// fewer samples and not more time.
	Budget time.Duration
}

// Sample calls the probes in turn, round after round. Each one's samples thus
// span the whole run, and a short disturbance touches a few of every probe's
// and not all of one's. The clock is a parameter because the ranks of a
// collective have to stop in the same round.
func (s Schedule) Sample(clock func() time.Duration, probes ...Probe) ([]Values, error) {
	values := make([]Values, len(probes))
	start := clock()
	for taken := -s.Warmup; taken < s.Min || (taken < s.Max && clock()-start < s.Budget); taken++ {
		for i, probe := range probes {
			seconds, err := probe()
			switch {
			case err != nil:
				return nil, err
			case taken < 0:
				values[i].Warmup = append(values[i].Warmup, seconds)
			default:
				values[i].Samples = append(values[i].Samples, seconds)
			}
		}
	}
	return values, nil
}

// Stopwatch returns a clock that starts now.
func Stopwatch() func() time.Duration {
	start := time.Now()
	return func() time.Duration { return time.Since(start) }
}

package bench

import "time"

// Probe takes one sample, in seconds.
type Probe func() (float64, error)

// Pacer tells a sampling loop how to go on. It is a Rule, in this process or in its supervisor.
type Pacer interface {
	Next(Progress) Order
}

// PacerOf returns the recorder if it is a Pacer too, as a supervised worker's is, and else a Rule.
func PacerOf(recorder Recorder) Pacer {
	if pacer, ok := recorder.(Pacer); ok {
		return pacer
	}
	return new(Rule)
}

// Sample calls the probes in turn, round after round, as the pacer orders. Each
// one's samples thus span the whole run, and a short disturbance touches a few of
// every probe's and not all of one's. The clock is a parameter because the ranks
// of a collective have to stop in the same round: they do if their clocks give
// the same readings and they get the same orders.
func (s Schedule) Sample(pacer Pacer, clock func() time.Duration, probes ...Probe) ([]Values, error) {
	if len(probes) == 0 {
		return nil, nil
	}
	values := make([]Values, len(probes))
	start, began := clock(), time.Now()
	order := pacer.Next(Progress{Schedule: &s})
	for order.Rounds > 0 {
		var done Progress
		for range order.Rounds {
			round := make([]float64, len(probes))
			for i, probe := range probes {
				var err error
				if round[i], err = probe(); err != nil {
					return nil, err
				}
				if order.Warmup {
					values[i].Warmup = append(values[i].Warmup, round[i])
				} else {
					values[i].Samples = append(values[i].Samples, round[i])
				}
			}
			if done.Rounds, done.Elapsed = append(done.Rounds, round), clock()-start; done.Elapsed >= order.Until {
				break
			}
		}
		if order.Warmup {
			began = time.Now()
		}
		order = pacer.Next(done)
	}
	for i := range values {
		values[i].Note, values[i].Overdue = order.Notes[i], order.Overdue
		values[i].Began, values[i].Ended = began, time.Now()
	}
	return values, nil
}

// Stopwatch returns a clock that starts now.
func Stopwatch() func() time.Duration {
	start := time.Now()
	return func() time.Duration { return time.Since(start) }
}

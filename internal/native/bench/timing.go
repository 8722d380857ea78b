package bench

import (
	"cmp"
	"errors"
	"fmt"
	"time"
)

// Timing is the user's say in how long a case is sampled. A field that is zero
// has its default.
type Timing struct {
	Warmup     int           // untimed iterations: 5
	Iterations int           // timed ones, unless the interval is tight sooner: 50
	MinSamples int           // before it may stop for that reason: 30
	MaxTime    time.Duration // after which it stops in any case: 300 s
}

const (
	defaultMaxTime = 300 * time.Second
	tightInterval  = 0.005
)

// Validate returns the first setting that is wrong.
func (t Timing) Validate() error {
	switch {
	case t.Warmup < 0 || t.Iterations < 0 || t.MinSamples < 0 || t.MaxTime < 0:
		return errors.New("warmup, iterations, min_samples and max_time cannot be negative: give a positive value, or leave it out")
	case t.Iterations > 0 && t.MinSamples > t.Iterations:
		return fmt.Errorf("min_samples is %d, but iterations is only %d: raise iterations", t.MinSamples, t.Iterations)
	}
	return nil
}

// Schedule fills in the defaults.
func (t Timing) Schedule() Schedule {
	return t.Over(Schedule{Warmup: 5, Min: 30, Max: 50, Precision: tightInterval})
}

// Quick is the schedule of a quick run: as many samples as a second allows.
func (t Timing) Quick() Schedule {
	return t.Over(Schedule{Warmup: 3, Min: 30, Max: 200, Budget: time.Second})
}

// Over lays the fields that are set over a suite's own schedule, such as a quick one.
func (t Timing) Over(s Schedule) Schedule {
	s.Warmup = cmp.Or(t.Warmup, s.Warmup)
	s.Max = cmp.Or(t.Iterations, max(s.Max, t.MinSamples))
	s.Min = cmp.Or(t.MinSamples, min(s.Min, s.Max))
	s.Limit = cmp.Or(t.MaxTime, s.Limit, defaultMaxTime)
	if s.Budget == 0 || t.Iterations > 0 {
		s.Budget = s.Limit
	}
	return s
}

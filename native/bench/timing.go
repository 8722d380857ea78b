package bench

import (
	"cmp"
	"errors"
	"fmt"
	"time"
)

// Timing says how long each case is sampled. [Timing.For] has the defaults.
type Timing struct {
	Warmup        int           `yaml:"warmup" help:"Untimed iterations before the timed ones."`
	Iterations    int           `yaml:"iterations" help:"The most timed iterations."`
	MinIterations int           `yaml:"min_iterations" help:"The fewest timed iterations."`
	MaxTime       time.Duration `yaml:"max_time" help:"Ends a case's warm-up and sampling in any event. Default: 300s."`
}

const (
	defaultMaxTime = 300 * time.Second
	tightInterval  = 0.005

	warmupInTurns, minInTurns = 2, 8
)

// Validate returns the first setting that is wrong.
func (t Timing) Validate() error {
	switch {
	case t.Warmup < 0 || t.Iterations < 0 || t.MinIterations < 0 || t.MaxTime < 0:
		return errors.New("warmup, iterations, min_iterations and max_time cannot be negative: give a positive value, or leave it out")
	case t.Iterations > 0 && t.MinIterations > t.Iterations:
		return fmt.Errorf("min_iterations is %d, but iterations is only %d: raise iterations", t.MinIterations, t.Iterations)
	}
	return nil
}

// For fills in the defaults. A quick run takes as many samples as a second allows.
func (t Timing) For(quick bool) Schedule {
	if quick {
		return t.Over(Schedule{Warmup: 3, Min: 30, Max: 200, Budget: time.Second})
	}
	return t.Over(Schedule{Warmup: 5, Min: 30, Max: 50, Precision: tightInterval})
}

// Over lays the fields that are set over a suite's own schedule, such as a quick one.
func (t Timing) Over(s Schedule) Schedule {
	if t.Warmup == 0 {
		s.SpareWarmup = max(s.Warmup-warmupInTurns, 0)
	}
	if t.MinIterations == 0 {
		s.MinInTurns = minInTurns
	}
	s.Warmup = cmp.Or(t.Warmup, s.Warmup)
	s.Max = cmp.Or(t.Iterations, max(s.Max, t.MinIterations))
	s.Min = cmp.Or(t.MinIterations, min(s.Min, s.Max))
	s.Limit = cmp.Or(t.MaxTime, s.Limit, defaultMaxTime)
	if s.Budget == 0 || t.Iterations > 0 {
		s.Budget = s.Limit
	}
	return s
}

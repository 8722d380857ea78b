package baselines

import (
	"math"
	"time"

	"gatehouse/baselines/fitting"
	"gatehouse/internal/stats"
	"gatehouse/warehouse/result"
)

// StepState says what has become of a step.
type StepState string

// A step for the worse stays Open until it is Fixed or Accepted.
const (
	Open        StepState = "open"
	Fixed       StepState = "fixed"
	Accepted    StepState = "accepted"
	Improvement StepState = "improvement"
)

// Step is a lasting change of a series on main. The commit that made it is
// after LastBefore, and no later than FirstAfter.
type Step struct {
	State      StepState `json:"state"`
	Before     float64   `json:"before"`
	After      float64   `json:"after"`
	Percent    *float64  `json:"percent"` // in the metric's own terms; nil from zero
	LastBefore string    `json:"last_before"`
	FirstAfter string    `json:"first_after"`
	Time       time.Time `json:"time"` // of the first run after
	Index      int       `json:"-"`    // into the series' Values, of the first after the step
}

// Steps lists the steps of at least threshold percent in all of a series' runs, oldest first.
func (b *Baseline) Steps(s *Series, better result.Direction, threshold float64) []Step {
	if len(s.Values) == 0 {
		return nil
	}
	fit := fitting.OfAll(&s.Track, s.Typical, better).Placed()
	cost, levels := fit.Cost, fit.Levels()
	var steps []Step
	for i, at := range fit.Steps {
		before := stats.Centre(fitting.Recent(levels[i], fitting.MostLevelRuns), fit.Noise.Sigma)
		after := stats.Centre(levels[i+1][:min(fitting.MostLevelRuns, len(levels[i+1]))], fit.Noise.Sigma)
		gap := cost.Gap(before, threshold)
		if math.Abs(after-before) < gap-stats.Rounding {
			continue
		}
		first := b.Runs[s.Runs[at]]
		step := Step{State: Open, Before: cost.Value(before), After: cost.Value(after),
			LastBefore: b.Runs[s.Runs[at-1]].Commit, FirstAfter: first.Commit, Time: first.Time, Index: at}
		if percent, ok := cost.Percent(before, after); ok {
			step.Percent = &percent
		}
		switch {
		case after < before:
			step.State = Improvement
		case recovered(levels[i+2:], fit.Noise.Sigma, before+min(gap, (after-before)/2)):
			step.State = Fixed
		case fit.Acceptance(b.Decisions, b.Testbed, s.Series, before, after) != nil:
			step.State = Accepted
		}
		steps = append(steps, step)
	}
	return steps
}

func recovered(later [][]float64, sigma, limit float64) bool {
	for _, level := range later {
		if stats.Centre(level, sigma) <= limit {
			return true
		}
	}
	return false
}

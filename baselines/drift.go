package baselines

import (
	"cmp"
	"math"

	"gatehouse/baselines/fitting"
	"gatehouse/internal/stats"
	"gatehouse/warehouse/result"
)

// Drift is how far main has come from an anchor, in steps of any size.
type Drift struct {
	Since   *Anchor
	Percent float64 // in the metric's own terms
}

// Drift returns how far a series is from its pin or, without one, from the last
// release. It is nil unless that is at least threshold percent worse, beyond the
// noise and beyond the steps that were accepted.
func (b *Baseline) Drift(s *Series, better result.Direction, threshold float64) *Drift {
	anchor := cmp.Or(s.Pin, s.Release)
	if anchor == nil || len(s.Values) == 0 {
		return nil
	}
	fit := fitting.Of(&s.Track, s.Typical, better, anchor.Value)
	// The level of a drifting series lags behind its last runs.
	last := fitting.Recent(fit.Costs, min(fitting.ThinBelow, fit.LevelRuns))
	from, to := fit.Cost.Of(anchor.Value), stats.Median(last)
	unexplained := to - from
	if unexplained < fit.Cost.Gap(from, threshold) {
		return nil
	}
	for _, step := range b.Steps(s, better, threshold) {
		if step.State == Accepted && step.Time.After(anchor.Time) {
			unexplained -= fit.Cost.Of(step.After) - fit.Cost.Of(step.Before)
		}
	}
	noise := fit.Noise.Sigma * math.Sqrt(1/float64(anchor.Runs)+1/float64(len(last)))
	percent, ok := fit.Cost.Percent(from, to)
	if !ok || unexplained < max(fit.Cost.Gap(from, threshold), stats.Stray*noise) {
		return nil
	}
	return &Drift{anchor, percent}
}

// Package stats holds the robust estimators that baselines and verdicts rest
// on. It works on plain numbers, and knows nothing of runs or units.
package stats

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"
)

// Median returns the middle of at least one value.
func Median(values []float64) float64 {
	sorted := slices.Clone(values)
	slices.Sort(sorted)
	n := len(sorted)
	return sorted[(n-1)/2]/2 + sorted[n/2]/2
}

// Centre is Huber's estimate of where values lie: as steady as the mean under
// normal noise of size sigma, and hardly moved by a stray value.
func Centre(values []float64, sigma float64) float64 {
	const reach = 1.5 // Huber's own choice; 96% efficient under normal noise
	centre := Median(values)
	for range 3 {
		pull := 0.0
		for _, value := range values {
			pull += Clamp(value-centre, reach*sigma)
		}
		centre += pull / float64(len(values))
	}
	return centre
}

// Clamp limits value to between -limit and limit.
func Clamp(value, limit float64) float64 { return min(max(value, -limit), limit) }

// Estimate is a figure with a Student-t uncertainty.
type Estimate struct {
	Value   float64
	Error   float64 // standard error, above 0
	Freedom float64 // degrees of freedom, above 0
}

// Margin is half the width of the two-sided interval at this confidence.
func (e Estimate) Margin(confidence float64) float64 {
	return e.Beyond((1 - confidence) / 2)
}

// Beyond is the size that noise alone exceeds with this chance.
func (e Estimate) Beyond(chance float64) float64 {
	return -distuv.StudentsT{Sigma: e.Error, Nu: e.Freedom}.Quantile(chance)
}

// Chance is how often noise alone gives at least this size.
func (e Estimate) Chance(size float64) float64 {
	if math.IsInf(size, 1) {
		return 0
	}
	return distuv.StudentsT{Sigma: e.Error, Nu: e.Freedom}.CDF(-size)
}

// Package stats holds the robust estimators that baselines and verdicts rest
// on. It works on plain numbers, and knows nothing of runs or units.
package stats

import (
	"math"
	"slices"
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

// Percentile interpolates between samples as NumPy does, which none of gonum's kinds match. There must be one.
func Percentile(samples []float64, percent float64) float64 {
	sorted := slices.Sorted(slices.Values(samples))
	below, fraction := math.Modf(percent / 100 * float64(len(sorted)-1))
	low, high := sorted[int(below)], sorted[min(int(below)+1, len(sorted)-1)]
	return low + fraction*(high-low)
}

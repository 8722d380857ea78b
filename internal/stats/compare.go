package stats

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// TrimmedMean estimates the centre of values without the fifth at each end,
// with Tukey and McLaughlin's standard error. The prior, which must be above 0
// and have some freedom, raises an error that looks too good for it.
func TrimmedMean(values []float64, prior Noise) Estimate {
	sorted := slices.Sorted(slices.Values(values))
	n, cut := len(sorted), len(sorted)/5
	kept := sorted[cut : n-cut]
	mean, own := stat.Mean(kept, nil), Noise{}
	if len(kept) > 1 {
		for i := range cut {
			sorted[i], sorted[n-1-i] = kept[0], kept[len(kept)-1]
		}
		own = Noise{stat.StdDev(sorted, nil) * float64(n) / float64(len(kept)), float64(len(kept) - 1)}
	}
	noise := own
	if own.Sigma < prior.Sigma {
		// The prior is a guess, so it makes the error no better known.
		noise = Noise{own.With(prior).Sigma, max(own.Freedom, prior.Freedom)}
	}
	return Estimate{mean, noise.Sigma / math.Sqrt(float64(n)), noise.Freedom}
}

// Welch estimates how far the mean of after lies above that of before, without
// assuming equal variances. Each needs two values; floor is the least standard error.
func Welch(before, after []float64, floor float64) Estimate {
	part := func(values []float64) (mean, variance, freedom float64) {
		mean, variance = stat.MeanVariance(values, nil)
		return mean, max(variance/float64(len(values)), floor*floor/2), float64(len(values) - 1)
	}
	oldMean, oldVariance, oldFreedom := part(before)
	newMean, newVariance, newFreedom := part(after)
	variance := oldVariance + newVariance
	return Estimate{newMean - oldMean, math.Sqrt(variance),
		variance * variance / (oldVariance*oldVariance/oldFreedom + newVariance*newVariance/newFreedom)}
}

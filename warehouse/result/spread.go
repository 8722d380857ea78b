package result

import (
	"math"

	"gonum.org/v1/gonum/stat"
)

// Spread describes the samples within one run. It says nothing about the noise
// between runs, which is usually far larger.
type Spread struct {
	Samples  int     `json:"samples"`
	Outliers int     `json:"outliers"` // beyond 1.5 interquartile ranges; counted, never removed
	CV       float64 `json:"cv"`       // standard deviation over the mean; 0 under two samples or at mean 0
}

// Spread summarises the samples taken after warm-up.
func (r *Result) Spread() Spread {
	if len(r.Samples) == 0 {
		return r.Pruned
	}
	spread := Spread{Samples: len(r.Samples)}
	if spread.Samples < 2 {
		return spread
	}
	if mean, deviation := stat.MeanStdDev(r.Samples, nil); finite(deviation / mean) {
		spread.CV = deviation / math.Abs(mean)
	}
	sorted := sorted(r.Samples)
	q1, q3 := quantile(sorted, 0.25), quantile(sorted, 0.75)
	fence := 1.5 * (q3 - q1)
	for _, sample := range sorted {
		if sample < q1-fence || sample > q3+fence {
			spread.Outliers++
		}
	}
	return spread
}

// quantile interpolates as NumPy and DuckDB do, so that users can reproduce
// it; neither of gonum's two definitions does.
func quantile(sorted []float64, p float64) float64 {
	whole, part := math.Modf(p * float64(len(sorted)-1))
	below := sorted[int(whole)]
	if part == 0 {
		return below
	}
	return below*(1-part) + sorted[int(whole)+1]*part
}

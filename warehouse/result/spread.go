package result

import (
	"math"
	"slices"

	"gatehouse/internal/stats"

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
	sorted := slices.Clone(r.Samples)
	slices.Sort(sorted)
	q1, q3 := stats.Quantile(sorted, 0.25), stats.Quantile(sorted, 0.75)
	fence := 1.5 * (q3 - q1)
	for _, sample := range sorted {
		if sample < q1-fence || sample > q3+fence {
			spread.Outliers++
		}
	}
	return spread
}

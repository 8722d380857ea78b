// Package stats holds the robust estimators that baselines and verdicts rest
// on. It works on plain numbers, and knows nothing of runs or units.
package stats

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

package digest

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"gatehouse/internal/units"
	"gatehouse/warehouse/result"
)

// medianInterval holds the median of the samples' source at least 95 times in
// 100, whatever its distribution. Under six samples there is none.
func medianInterval(samples []float64) (low, high float64, found bool) {
	below, outside := distuv.Binomial{N: float64(len(samples)), P: 0.5}, 0
	for outside < len(samples) && below.CDF(float64(outside)) <= 0.025 {
		outside++
	}
	if outside == 0 {
		return 0, 0, false
	}
	sorted := slices.Sorted(slices.Values(samples))
	return sorted[outside-1], sorted[len(sorted)-outside], true
}

// withInterval reads like "1.21 ms (1.19 to 1.26)".
func withInterval(r result.Result) string {
	if r.Value == nil {
		return ""
	}
	shown, display := units.Format(*r.Value, r.Unit), units.DisplayFor(r.Unit, *r.Value)
	if low, high, found := medianInterval(r.Samples); found {
		shown += fmt.Sprintf(" (%s to %s)", display.Number(low), display.Number(high))
	}
	return shown
}

// speedup reads like "1.40× (1.31 to 1.52) faster".
func speedup(r result.Result) string {
	if r.Value == nil {
		return ""
	}
	low, high, found := medianInterval(r.Samples)
	verdict := "can't tell"
	switch {
	case !found:
		return fmt.Sprintf("%.2f× from too few rounds", *r.Value)
	case low == 1 && high == 1:
		return "1×"
	case low > 1:
		verdict = "faster"
	case high < 1:
		verdict = "slower"
	}
	return fmt.Sprintf("%.2f× (%.2f to %.2f) %s", *r.Value, low, high, verdict)
}

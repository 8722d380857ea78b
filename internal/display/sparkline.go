package display

import (
	"math"
	"slices"
)

// Heights fits one value or more between 0 and 1. They span at least leastSpan, or
// the smallest noise would look like a cliff.
func Heights(values []float64, leastSpan float64) []float64 {
	low, high := slices.Min(values), slices.Max(values)
	heights := make([]float64, len(values))
	for i, value := range values {
		heights[i] = 0.5
		if offset := (value - (low+high)/2) / max(high-low, leastSpan); Finite(offset) {
			heights[i] = min(max(0.5+offset, 0), 1)
		}
	}
	return heights
}

// Sparkline draws a bar for each of some Heights.
func Sparkline(heights []float64) string {
	bars, line := []rune("▁▂▃▄▅▆▇█"), make([]rune, len(heights))
	for i, height := range heights {
		line[i] = bars[int(math.Round(height*float64(len(bars)-1)))]
	}
	return string(line)
}

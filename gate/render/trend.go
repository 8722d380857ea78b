package render

import (
	"math"
	"slices"

	"gatehouse/gate"
	"gatehouse/internal/display"
)

// LeastSpan is the least that a picture of f's values near level should span.
// Scaled to its own range alone, the smallest noise would look like a cliff.
func LeastSpan(f *gate.Finding, level float64) float64 {
	return math.Abs(level) * 2 * f.Threshold / 100
}

// Trend gives the heights, from 0 to 1, of a series' last baseline runs and
// then of this run. It is empty unless there are both.
func Trend(f *gate.Finding, runs int) []float64 {
	history := f.History.Values[max(0, len(f.History.Values)-runs):]
	if len(history) == 0 || !display.Known(f.Value) || !display.Finite(history...) {
		return nil
	}
	heights := append(slices.Clone(history), *f.Value)
	low, high := slices.Min(heights), slices.Max(heights)
	span := max(high-low, LeastSpan(f, history[len(history)-1]))
	for i, value := range heights {
		heights[i] = 0.5
		if offset := (value - (low+high)/2) / span; display.Finite(offset) {
			heights[i] = min(max(0.5+offset, 0), 1)
		}
	}
	return heights
}

// Sparkline is a Trend in text.
func Sparkline(f *gate.Finding) string {
	bars := []rune("▁▂▃▄▅▆▇█")
	var line []rune
	for _, height := range Trend(f, 9) {
		line = append(line, bars[int(math.Round(height*float64(len(bars)-1)))])
	}
	return string(line)
}

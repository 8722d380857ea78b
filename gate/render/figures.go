package render

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gatehouse/gate"
	"gatehouse/internal/display"
)

// Change shows a change and its interval apart: "+14%" and "(+11 to +16)".
func Change(change *gate.Change) (percent, interval string) {
	if change == nil || !display.Finite(change.Percent) {
		return "", ""
	}
	if display.Finite(change.Low, change.High) {
		interval = fmt.Sprintf("(%s to %s)", display.Signed(change.Low), display.Signed(change.High))
	}
	return display.Signed(belowTier(change.Percent)) + "%", interval
}

// ChangeWithInterval is both parts of Change: "+14% (+11 to +16)".
func ChangeWithInterval(change *gate.Change) string {
	percent, interval := Change(change)
	return strings.TrimSpace(percent + " " + interval)
}

// belowTier stops rounding from lifting a change onto a default tier that it
// did not reach, as in a "medium" regression of 20%.
func belowTier(percent float64) float64 {
	size := math.Abs(percent)
	if shown := display.Rounded(size); shown > size+1e-9 && slices.Contains([]float64{5, 10, 20, 50}, shown) {
		if size < 10 {
			return math.Copysign(shown-0.1, percent)
		}
		return math.Copysign(shown-1, percent)
	}
	return percent
}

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
	return display.Heights(append(slices.Clone(history), *f.Value), LeastSpan(f, history[len(history)-1]))
}

// sparklineRuns is how many baseline runs a row's history shows in text.
const sparklineRuns = 9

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

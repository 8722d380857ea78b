package summary

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"gatehouse/gate"
	"gatehouse/internal/units"
)

// Metric is a metric's name as people read it.
func Metric(name string) string {
	return strings.ReplaceAll(name, "_", " ")
}

// Finite reports whether all the values can be shown.
func Finite(values ...float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) })
}

// Known reports whether a figure is there and can be shown.
func Known(figure *float64) bool {
	return figure != nil && Finite(*figure)
}

// Figures shows a baseline and a value side by side: "412 → 468 ms".
func Figures(baseline, value *float64, unit string, quote Quote) string {
	join := func(numbers, label string) string { return strings.TrimSpace(numbers + " " + quote(label)) }
	alone := func(figure float64) string {
		display := units.DisplayFor(unit, figure)
		return join(display.Number(figure), display.Label)
	}
	switch {
	case !Known(baseline) && !Known(value):
		return ""
	case !Known(baseline):
		return alone(*value)
	case !Known(value):
		return alone(*baseline) + " → none"
	}
	from, to := math.Abs(*baseline), math.Abs(*value)
	if min(from, to)*100 < max(from, to) {
		return alone(*baseline) + " → " + alone(*value) // too far apart to share a prefix
	}
	display := units.DisplayFor(unit, min(from, to))
	return join(display.Number(*baseline)+" → "+display.Number(*value), display.Label)
}

// Change shows a change and its interval apart: "+14%" and "(+11 to +16)".
func Change(change *gate.Change) (percent, interval string) {
	if change == nil || !Finite(change.Percent) {
		return "", ""
	}
	if Finite(change.Low, change.High) {
		interval = fmt.Sprintf("(%s to %s)", signed(change.Low), signed(change.High))
	}
	return signed(belowTier(change.Percent)) + "%", interval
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
	if shown := rounded(size); shown > size+1e-9 && slices.Contains([]float64{5, 10, 20, 50}, shown) {
		if size < 10 {
			return math.Copysign(shown-0.1, percent)
		}
		return math.Copysign(shown-1, percent)
	}
	return percent
}

func rounded(size float64) float64 {
	if size < 10 {
		return math.Round(size*10) / 10
	}
	return math.Round(size)
}

func signed(percent float64) string {
	size := rounded(math.Abs(percent))
	digits := strconv.FormatFloat(size, 'g', 6, 64)
	switch {
	case size == 0:
		return "0"
	case percent < 0:
		return "−" + digits
	}
	return "+" + digits
}

// Percent shows a size that has no direction: "4.2%".
func Percent(size float64) string {
	if !Finite(size) {
		return ""
	}
	return strconv.FormatFloat(rounded(size), 'g', 6, 64) + "%"
}

// Number is a count with its thousands set apart.
func Number(n int) string {
	return humanize.Comma(int64(n))
}

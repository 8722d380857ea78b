package display

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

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
		scale := ScaleFor(unit, figure)
		return join(scale.Number(figure), scale.Label)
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
	scale := ScaleFor(unit, min(from, to))
	return join(scale.Number(*baseline)+" → "+scale.Number(*value), scale.Label)
}

// Percent shows a size that has no direction: "4.2%".
func Percent(size float64) string {
	if !Finite(size) {
		return ""
	}
	return strconv.FormatFloat(Rounded(size), 'g', 6, 64) + "%"
}

// Rounded is the size of a percentage as it is shown.
func Rounded(size float64) float64 {
	if size < 10 {
		return math.Round(size*10) / 10
	}
	return math.Round(size)
}

// Signed shows a percentage with its sign, and without a percent sign.
func Signed(percent float64) string {
	size := Rounded(math.Abs(percent))
	digits := strconv.FormatFloat(size, 'g', 6, 64)
	switch {
	case size == 0:
		return "0"
	case percent < 0:
		return "−" + digits
	}
	return "+" + digits
}

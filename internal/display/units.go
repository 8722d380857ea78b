package display

import (
	"math"
	"strconv"
	"strings"
)

// Scale is a way to show values of one base unit: divided by Divisor and
// followed by Label.
type Scale struct {
	Divisor float64
	Label   string
}

// ScaleFor picks the prefix that suits values of about this size. Values
// that stand side by side should share one Scale.
func ScaleFor(unit string, size float64) Scale {
	size = math.Abs(size)
	top, per, isRatio := strings.Cut(unit, "/")
	if isRatio {
		per = "/" + per
	}
	first, step, prefixes := 1.0, 1000.0, []string{"", "k", "M", "G", "T", "P"}
	switch {
	case size == 0:
		return Scale{1, unit}
	case top == "s":
		first, prefixes = 1e-9, []string{"n", "µ", "m", ""}
	case top == "B" && !strings.HasPrefix(per, "/s"):
		step, prefixes = 1024, []string{"", "Ki", "Mi", "Gi", "Ti", "Pi"}
	case top != "B" && top != "FLOP":
		return Scale{1, unit}
	}
	i := 0
	for i < len(prefixes)-1 && size >= first*math.Pow(step, float64(i+1))*0.9995 {
		i++
	}
	return Scale{first * math.Pow(step, float64(i)), prefixes[i] + top + per}
}

// Number shows a value to three significant digits, or in full above 999.
func (d Scale) Number(value float64) string {
	value /= d.Divisor
	if size := math.Abs(value); size >= 999.5 && size < 1e15 {
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	return strconv.FormatFloat(value, 'g', 3, 64)
}

// Value shows one value in a base unit as people read it: "412 ms", "64 MiB".
func Value(value float64, unit string) string {
	scale := ScaleFor(unit, value)
	return strings.TrimSpace(scale.Number(value) + " " + scale.Label)
}

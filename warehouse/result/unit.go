package result

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/width"
)

// Unit converts values from a tool's unit to the base unit in which they are
// stored: seconds, bytes and floating-point operations, and ratios of those.
// A word that it does not know, such as "tokens", is its own base.
type Unit struct {
	Base  string
	scale scale
}

// scale keeps powers of ten apart so that they can be applied without
// rounding: 1500 us and 1.5 ms are then stored as the same number.
type scale struct {
	decimal int
	factor  float64
}

var baseUnits = func() map[string]Unit {
	units := map[string]Unit{}
	add := func(base string, decimal int, factor float64, spellings string) {
		for spelling := range strings.FieldsSeq(spellings) {
			units[spelling] = Unit{base, scale{decimal, factor}}
		}
	}
	add("s", -12, 1, "ps")
	add("s", -9, 1, "ns nsec nsecs nanos nanosecond nanoseconds")
	add("s", -6, 1, "us µs μs usec usecs micros microsecond microseconds")
	add("s", -3, 1, "ms msec msecs millis millisecond milliseconds")
	add("s", 0, 1, "s sec secs second seconds")
	add("s", 0, 60, "min minute minutes")
	add("s", 0, 3600, "h hour hours")
	add("B", 0, 1, "B byte bytes")
	add("B", 0, 0.125, "bit bits")
	add("B/s", 0, 0.125, "bps")
	add("%", 0, 1, "percent pct")
	add("frames/s", 0, 1, "fps")
	add("queries/s", 0, 1, "qps")
	add("requests/s", 0, 1, "rps")
	add("ops/s", 0, 1, "iops")
	add("FLOP", 0, 1, "flop")
	add("FLOP/s", 0, 1, "flops")
	for i, prefix := range []string{"k", "m", "g", "t", "p"} {
		decimal, upper := 3*(i+1), strings.ToUpper(prefix)
		// "GB" is bytes and "Gb" is bits. Nobody writes "gb" for bits.
		add("B", decimal, 1, prefix+"b "+prefix+"B "+prefix+"byte "+prefix+"bytes")
		long := []string{"kilo", "mega", "giga", "tera", "peta"}[i]
		add("B", decimal, 1, long+"byte "+long+"bytes")
		add("elem", decimal, 1, upper+"elem")
		add("B", decimal, 0.125, upper+"b "+prefix+"bit "+prefix+"bits")
		add("B", 0, math.Pow(1024, float64(i+1)), prefix+"ib")
		add("B/s", decimal, 0.125, prefix+"bps")
		add("B/s", decimal, 1, upper+"Bps")
		add("FLOP", decimal, 1, prefix+"flop")
		add("FLOP/s", decimal, 1, prefix+"flops")
	}
	return units
}()

// ParseUnit reads a unit such as "ms", "GiB/s", "ns/op" or "tokens/sec".
func ParseUnit(text string) Unit {
	if !isASCII(text) {
		text = width.Fold.String(text)
	}
	parts := strings.Split(strings.ReplaceAll(text, " per ", "/"), "/")
	total := scale{factor: 1}
	for i, part := range parts {
		part = strings.TrimSpace(part)
		switch known, ok := knownUnit(part); {
		case !ok:
			parts[i] = part
		case i == 0:
			parts[i], total = known.Base, known.scale
		case known.Base == "%":
			parts[i] = part
		default:
			parts[i], total = known.Base, scale{total.decimal - known.scale.decimal, total.factor / known.scale.factor}
		}
	}
	// "TFLOPS/s" is a common spelling of TFLOP/s.
	return Unit{strings.Replace(strings.Join(parts, "/"), "FLOP/s/s", "FLOP/s", 1), total}
}

// knownUnit also takes a word as people type it: "ms.", "[ms]", "MS", "K B" or "㎳".
func knownUnit(word string) (Unit, bool) {
	if known, ok := baseUnits[word]; ok {
		return known, true
	}
	word = strings.ReplaceAll(strings.Trim(norm.NFKC.String(word), ".()[]"), " ", "")
	known, ok := baseUnits[word]
	if !ok {
		known, ok = baseUnits[strings.ToLower(word)]
	}
	return known, ok
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII })
}

// garbledMicro matches what a wrong encoding makes of "µs", such as "Âµs", "碌s" or "?s".
var garbledMicro = regexp.MustCompile(`(?:^|[_/ (\[])((?:[^\x00-\x7f\p{Han}]|[?碌渭]){1,4}s(?:ec)?)(?:$|[/)\]])`)

// GarbledUnit returns the word in a unit, or in a metric's name, that was "µs" before it met a wrong encoding, or "".
func GarbledUnit(text string) string {
	if isASCII(text) && !strings.Contains(text, "?") {
		return ""
	}
	if match := garbledMicro.FindStringSubmatch(text); match != nil && ParseUnit(match[1]).Base != "s" {
		return match[1]
	}
	return ""
}

// ToBase converts one value to the base unit.
func (u Unit) ToBase(value float64) float64 {
	if shifted, ok := shiftShort(value, u.scale.decimal); ok {
		value = shifted
	} else if finite(value) {
		var buffer [400]byte
		digits := append(strconv.AppendFloat(buffer[:0], value, 'f', -1, 64), 'e')
		// An overflow gives an infinity, which Result.Check refuses.
		value, _ = strconv.ParseFloat(string(strconv.AppendInt(digits, int64(u.scale.decimal), 10)), 64)
	}
	return value * u.scale.factor
}

// shiftShort moves the point of a value of up to 15 digits. Those and the powers of ten up to
// 1e22 are exact as floats, so one division or product rounds as reading the new text would.
func shiftShort(value float64, places int) (float64, bool) {
	const mostDigits, mostExact = 1e15, 22
	if places == 0 {
		return value, true
	}
	for decimals := 0; decimals <= mostExact; decimals += 3 {
		digits := math.RoundToEven(value * math.Pow10(decimals))
		switch power := places - decimals; {
		case !(math.Abs(digits) < mostDigits) || max(power, -power) > mostExact:
			return 0, false
		case digits/math.Pow10(decimals) != value:
		case power < 0:
			return digits / math.Pow10(-power), true
		default:
			return digits * math.Pow10(power), true
		}
	}
	return 0, false
}

func (u Unit) scaleAll(values []float64) []float64 {
	if u.scale == (scale{factor: 1}) || len(values) == 0 {
		return values
	}
	scaled := make([]float64, len(values))
	for i, value := range values {
		scaled[i] = u.ToBase(value)
	}
	return scaled
}

// metric names a result whose source gave only a unit. No two units share a
// name, so that one benchmark's rows in different units stay different series.
func (u Unit) metric() string {
	switch u.Base {
	case "":
		return "value"
	case "s":
		return "time"
	case "B":
		return "bytes"
	case "B/s":
		return "bandwidth"
	}
	return u.Base
}

// Better is the direction that the unit implies, if any: times and sizes are better lower, and rates higher.
func (u Unit) Better() Direction {
	top, per, _ := strings.Cut(u.Base, "/")
	switch {
	case top == "s" && per == "s":
		return ""
	case per == "s" || strings.HasPrefix(per, "s/"):
		return Higher
	case top == "s" || top == "B":
		return Lower
	}
	return ""
}

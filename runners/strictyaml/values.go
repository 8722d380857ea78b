package strictyaml

import (
	"cmp"
	"encoding"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Form is how a value is written. The empty one is text, or what an encoding.TextUnmarshaler reads.
type Form string

// A tag can name these forms, and the others in readers.
const (
	Count    Form = "count"    // of an int
	Duration Form = "duration" // of a time.Duration
	Switch   Form = "switch"   // of a bool
	Percent  Form = "percent"  // "5%" or "5"
	JSON     Form = "json"     // an object, written as a mapping or as JSON in quotes
	word     Form = "word"     // text that is read as [Word] has it
)

var readers = map[Form]func(written string) (any, error){
	Count:       whole(1, "a whole number from 1 up"),
	"rank":      whole(0, "a rank: give a whole number from 0 up"),
	"amount":    positive("a number above 0: write it like 25, 0.001 or 3e-4"),
	"gibibytes": positive("a number of GiB above 0: write it like 24 or 0.5"),
	"rate": func(written string) (any, error) {
		return positive("a number of requests a second above 0: write it like 20 or 0.5")(strings.TrimSuffix(Word(written), "/s"))
	},
	"tolerance": tolerance,
	Percent:     percent,
	Duration:    duration,
	Switch:      func(written string) (any, error) { return IsOn(written) },
}

func formOf(t reflect.Type) Form {
	return map[reflect.Type]Form{reflect.TypeFor[int](): Count, reflect.TypeFor[float64](): "amount",
		reflect.TypeFor[time.Duration](): Duration, reflect.TypeFor[bool](): Switch}[Element(t)]
}

// ReadsText reports whether a type reads itself from text.
func ReadsText(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

// Set reads one value, so that a flag and an axis take the same spellings as their key.
// The empty Form goes by the target's type.
func (f Form) Set(target reflect.Value, written string) error {
	if own, ok := target.Addr().Interface().(encoding.TextUnmarshaler); ok {
		return own.UnmarshalText([]byte(written))
	}
	if f == word {
		written = Word(written)
	}
	read := readers[cmp.Or(f, formOf(target.Type()))]
	if read == nil {
		target.SetString(written)
		return nil
	}
	value, err := read(written)
	if err == nil {
		target.Set(reflect.ValueOf(value))
	}
	return err
}

// Word is text in which capitals and the spaces around it do not count.
func Word[T string | []byte](written T) string {
	return strings.ToLower(strings.TrimSpace(string(written)))
}

func whole(least int, wanted string) func(string) (any, error) {
	return func(written string) (any, error) {
		value, err := strconv.Atoi(strings.TrimSpace(written))
		if err != nil || value < least {
			return nil, fmt.Errorf("%q is not %s", written, wanted)
		}
		return value, nil
	}
}

func positive(wanted string) func(string) (any, error) {
	return func(written string) (any, error) {
		value, err := strconv.ParseFloat(strings.TrimSpace(written), 64)
		if err != nil || !(value > 0) || math.IsInf(value, 0) {
			return nil, fmt.Errorf("%q is not %s", written, wanted)
		}
		return value, nil
	}
}

// tolerance takes "0" or the like of "1%". Another bare number could be a count, a fraction or a percentage.
func tolerance(written string) (any, error) {
	number, signed := strings.CutSuffix(Word(written), "%")
	value, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if err != nil || !(value >= 0 && value <= 100) || value > 0 && !signed {
		return nil, fmt.Errorf("%q is not a share of the requests: write it like 1%%", written)
	}
	return value, nil
}

// Percentage reads a number above 0, and reports whether a percent sign follows it.
func Percentage(text string) (value float64, signed bool, err error) {
	number, signed := strings.CutSuffix(strings.TrimSpace(text), "%")
	if _, decimals, _ := strings.Cut(strings.TrimSpace(number), ","); len(decimals) != 3 { // 1,000 is ambiguous
		number = strings.Replace(number, ",", ".", 1)
	}
	value, err = strconv.ParseFloat(strings.TrimSpace(number), 64)
	if err != nil || !(value > 0) || math.IsInf(value, 0) {
		return 0, false, fmt.Errorf("%q is not a percentage above 0: write it like 7.5%%", text)
	}
	return value, signed, nil
}

func percent(written string) (any, error) {
	value, signed, err := Percentage(written)
	if err == nil && !signed && value < 1 {
		return nil, fmt.Errorf("%s could be a fraction or a percentage: write %.6g%% or %g%%", written, 100*value, value)
	}
	return value, err
}

func duration(written string) (any, error) {
	value, err := time.ParseDuration(strings.ReplaceAll(written, " ", ""))
	if err != nil || value <= 0 {
		return nil, fmt.Errorf("%q is not a length of time: write it like 90s, 10m or 1h30m", written)
	}
	return value, nil
}

// IsOn reads a Switch.
func IsOn(written string) (bool, error) {
	i := slices.Index([]string{"false", "true", "no", "yes", "off", "on"}, strings.ToLower(written))
	if i < 0 {
		return false, errors.New("takes true or false")
	}
	return i%2 == 1, nil
}

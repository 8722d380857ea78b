package config

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

type (
	// Count is a whole number from 1.
	Count int
	// Rank is a whole number from 0.
	Rank int
	// Amount is a number above 0, such as 25 or 3e-4.
	Amount float64
	// Gibibytes is an amount of memory, written as a bare number.
	Gibibytes float64
	// RequestRate is in requests a second, written "2.5" or "2.5/s".
	RequestRate float64
	// Tolerance is a share of the requests, written "0" or like "1%".
	Tolerance float64
)

// UnmarshalText implements encoding.TextUnmarshaler.
func (c *Count) UnmarshalText(text []byte) error {
	return readWhole(c, text, 1, "a whole number from 1 up")
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (r *Rank) UnmarshalText(text []byte) error {
	return readWhole(r, text, 0, "a rank: give a whole number from 0 up")
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (a *Amount) UnmarshalText(text []byte) error {
	return readPositive(a, string(text), "a number above 0: write it like 25, 0.001 or 3e-4")
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (g *Gibibytes) UnmarshalText(text []byte) error {
	return readPositive(g, string(text), "a number of GiB above 0: write it like 24 or 0.5")
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (r *RequestRate) UnmarshalText(text []byte) error {
	return readPositive(r, strings.TrimSuffix(word(text), "/s"), "a number of requests a second above 0: write it like 20 or 0.5")
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (t *Tolerance) UnmarshalText(text []byte) error {
	// A bare number could be a count, a fraction or a percentage.
	number, signed := strings.CutSuffix(word(text), "%")
	value, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if err != nil || !(value >= 0 && value <= 100) || value > 0 && !signed {
		return fmt.Errorf("%q is not a share of the requests: write it like 1%%", text)
	}
	*t = Tolerance(value)
	return nil
}

func readWhole[T ~int](into *T, text []byte, least int, wanted string) error {
	value, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil || value < least {
		return fmt.Errorf("%q is not %s", text, wanted)
	}
	*into = T(value)
	return nil
}

func readPositive[T ~float64](into *T, text, wanted string) error {
	value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || !(value > 0) || math.IsInf(value, 0) {
		return fmt.Errorf("%q is not %s", text, wanted)
	}
	*into = T(value)
	return nil
}

// numbers converts a key's list to the plain type that the runners take.
func numbers[Plain int | float64, Read ~int | ~float64](list []Read) (plain []Plain) {
	for _, number := range list {
		plain = append(plain, Plain(number))
	}
	return plain
}

package config

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"gatehouse/gate"
	"gatehouse/warehouse/result"
)

type (
	// Percent is written "5%" or "5".
	Percent float64
	// Confidence is written "95%", "95" or "0.95", and held as the last.
	Confidence float64
	// Duration is written like "90s" or "1h30m".
	Duration time.Duration
	// FailOn is the mildest severity that turns the gate red.
	FailOn gate.Severity
	// AlsoFailOn is a status that turns the gate red too.
	AlsoFailOn gate.Status
	// Better is "lower" or "higher".
	Better result.Direction
)

func percentage(text string) (value float64, signed bool, err error) {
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

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *Percent) UnmarshalText(text []byte) error {
	value, signed, err := percentage(string(text))
	if err == nil && !signed && value < 1 {
		return fmt.Errorf("%s could be a fraction or a percentage: write %.6g%% or %g%%", text, 100*value, value)
	}
	*p = Percent(value)
	return err
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (c *Confidence) UnmarshalText(text []byte) error {
	value, signed, err := percentage(string(text))
	if err != nil {
		return err
	}
	if signed || value > 1 {
		value = math.Round(value*1e6) / 1e8
	}
	*c = Confidence(value)
	return gate.Rule{Confidence: value}.Check()
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	value, err := time.ParseDuration(strings.ReplaceAll(string(text), " ", ""))
	if err != nil || value <= 0 {
		return fmt.Errorf("%q is not a length of time: write it like 90s, 10m or 1h30m", text)
	}
	*d = Duration(value)
	return nil
}

func word(text []byte) string { return strings.ToLower(strings.TrimSpace(string(text))) }

// UnmarshalText implements encoding.TextUnmarshaler.
func (f *FailOn) UnmarshalText(text []byte) error {
	*f = FailOn(word(text))
	return gate.Rule{FailOn: gate.Severity(*f)}.Check()
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (a *AlsoFailOn) UnmarshalText(text []byte) error {
	*a = AlsoFailOn(word(text))
	return gate.Rule{AlsoFailOn: []gate.Status{gate.Status(*a)}}.Check()
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (b *Better) UnmarshalText(text []byte) error {
	*b = Better(word(text))
	return gate.Rule{Better: result.Direction(*b)}.Check()
}

package config

import (
	"math"

	"gatehouse/gate"
	"gatehouse/runners/strictyaml"
)

type (
	// Confidence is written "95%", "95" or "0.95", and held as the last.
	Confidence float64
	// FailOn is the mildest severity that turns the gate red.
	FailOn gate.Severity
	// AlsoFailOn is a status that turns the gate red too.
	AlsoFailOn gate.Status
)

// UnmarshalText implements encoding.TextUnmarshaler.
func (c *Confidence) UnmarshalText(text []byte) error {
	value, signed, err := strictyaml.Percentage(string(text))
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
func (f *FailOn) UnmarshalText(text []byte) error {
	*f = FailOn(strictyaml.Word(text))
	return gate.Rule{FailOn: gate.Severity(*f)}.Check()
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (a *AlsoFailOn) UnmarshalText(text []byte) error {
	*a = AlsoFailOn(strictyaml.Word(text))
	return gate.Rule{AlsoFailOn: []gate.Status{gate.Status(*a)}}.Check()
}

package config

import (
	"errors"

	"gatehouse/warehouse/text"
)

// Position records where the file defines the struct that embeds it.
type Position struct {
	file string
	line int
}

// Blame starts err with the file and line, if there are any. An error of
// Suite.Validate has the line of the key at fault.
func (p Position) Blame(err error) error {
	if err == nil || p.file == "" {
		return err
	}
	if wrong, ok := errors.AsType[keyError](err); ok {
		p.line = wrong.line
	}
	return text.InFile(p.file, text.Errorf(p.line, "%w", err))
}

func (p *Position) setPosition(to Position) { *p = to }

// keyError is a mistake whose line is known.
type keyError struct {
	error
	line int
}

func (e keyError) Unwrap() error { return e.error }

package suitefile

import (
	"errors"

	"gatehouse/warehouse/text"
)

// Position records where a suite is defined.
type Position struct {
	File string
	Line int
}

// Blame starts err with the file and line, if there are any. An error of
// Suite.Validate has the line of the key at fault.
func (p Position) Blame(err error) error {
	if err == nil || p.File == "" {
		return err
	}
	if wrong, ok := errors.AsType[keyError](err); ok {
		p.Line = wrong.line
	}
	return text.InFile(p.File, text.Errorf(p.Line, "%w", err))
}

// keyError is a mistake whose line is known.
type keyError struct {
	error
	line int
}

func (e keyError) Unwrap() error { return e.error }

package text

import (
	"errors"
	"fmt"
	"strings"
)

type lineError struct {
	line int
	err  error
}

func (e *lineError) Error() string { return e.err.Error() }
func (e *lineError) Unwrap() error { return e.err }

// Errorf makes an error about a line, counted from 1.
func Errorf(line int, format string, args ...any) error {
	return &lineError{line, fmt.Errorf(format, args...)}
}

// InFile starts err's message with the file's name, and with the line if
// Errorf gave one, in the form that editors and terminals turn into a link.
func InFile(name string, err error) error {
	if at, ok := errors.AsType[*lineError](err); ok {
		return fmt.Errorf("%s:%d: %w", name, at.line, err)
	}
	return fmt.Errorf("%s: %w", name, err)
}

// LineAt returns the number of the line that holds a byte of content.
func LineAt(content string, offset int) int { return 1 + strings.Count(content[:offset], "\n") }

// Package secrets is the one rule for what is a secret. It puts *** in a secret's place.
//
// A secret is known by its value, once a variable or a command has been shown to Learn (known.go), by the name
// of the key or flag that holds it (names.go), or by its shape (shapes.go). Masking twice changes nothing.
//
// What has been learnt holds for the whole process, as the environment does.
package secrets

import (
	"cmp"
	"slices"
	"strings"
)

// Masked stands for every secret, so that a name outlasts the rotation of a token in it.
const Masked = "***"

// span is where a secret is in a text.
type span struct{ from, to int }

// Mask masks a name or a setting.
func Mask(text string) string { return learnt().names.mask(text) }

// MaskOutput masks a log, an error or a message. It also takes the passwords that are a plain word or number,
// which Mask leaves: a benchmark may well be called "postgres".
func MaskOutput(text string) string { return learnt().output.mask(text) }

// MaskValue masks what a key or a variable holds.
func MaskValue(name, value string) string { return learnt().names.maskValue(name, value) }

// values are secrets that are masked wherever they stand.
type values []string

func (known values) maskValue(name, value string) string {
	if holds(name, value) {
		return Masked
	}
	return known.mask(value)
}

func (known values) mask(text string) string {
	if len(text) < shortestValue {
		return text
	}
	spans := findShapes(text)
	for _, value := range known {
		for at := 0; ; {
			i := strings.Index(text[at:], value)
			if i < 0 {
				break
			}
			// The rest of the word goes too, since only the start of a spelling may be known.
			from := at + i
			for at = from + len(value); at < len(text) && isAlphanumeric(text[at]); {
				at++
			}
			spans = append(spans, span{from, at})
		}
	}
	if spans == nil {
		return text
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.from, b.from) })
	var masked strings.Builder
	done := 0
	for i, s := range spans {
		if i == 0 || s.from > done {
			masked.WriteString(text[done:s.from] + Masked)
		}
		done = max(done, s.to)
	}
	return masked.String() + text[done:]
}

// MaskError masks an error's text. The error answers errors.Is and errors.As as before.
func MaskError(err error) error {
	if err == nil {
		return nil
	}
	return maskedError{err}
}

type maskedError struct{ error }

func (e maskedError) Error() string { return MaskOutput(e.error.Error()) }
func (e maskedError) Unwrap() error { return e.error }

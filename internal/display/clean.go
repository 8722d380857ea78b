package display

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Quote makes users' text safe in one kind of output.
type Quote func(string) string

var leadingColons = regexp.MustCompile(`(^| )::+`)

// Clean puts users' text on one line that neither a terminal nor a CI runner
// will obey. Names such as std::sort stay as they are.
func Clean(text string) string {
	if isClean(text) {
		return text
	}
	text = strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case unicode.IsControl(r), unicode.Is(unicode.Cf, r): // Cf reorders or hides text
			return utf8.RuneError
		}
		return r
	}, text)
	text = strings.Join(strings.Fields(text), " ")
	if strings.Contains(text, "::") {
		text = leadingColons.ReplaceAllStringFunc(text, func(colons string) string {
			return strings.TrimSuffix(strings.ReplaceAll(colons, ":", ": "), " ")
		})
	}
	return strings.ReplaceAll(text, "##[", "## [")
}

// isClean accepts most names: printable ASCII with single spaces, and nothing of a runner's commands.
func isClean(text string) bool {
	before := byte(' ')
	for _, c := range []byte(text) {
		if c < ' ' || c > '~' || c == before && (c == ' ' || c == ':' || c == '#') {
			return false
		}
		before = c
	}
	return before != ' '
}

// Shorten cuts text to at most limit characters, the last an ellipsis.
func Shorten(text string, limit int) string {
	if utf8.RuneCountInString(text) <= limit {
		return text
	}
	return strings.TrimRight(string([]rune(text)[:limit-1]), " ") + "…"
}

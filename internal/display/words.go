package display

import (
	"strings"

	"github.com/dustin/go-humanize"
)

// Count is a number with its noun: "1 run", "1,200 runs".
func Count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return humanize.Comma(int64(n)) + " " + many
}

// Sentence ends text with a full stop, unless it is empty or has an end already.
func Sentence(text string) string {
	if text = strings.TrimSpace(text); text == "" || strings.ContainsAny(text[len(text)-1:], ".!?") {
		return text
	}
	return text + "."
}

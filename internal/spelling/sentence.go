package spelling

import "strings"

// Sentence ends text with a full stop, unless it is empty or has an end already.
func Sentence(text string) string {
	if text = strings.TrimSpace(text); text == "" || strings.ContainsAny(text[len(text)-1:], ".!?") {
		return text
	}
	return text + "."
}

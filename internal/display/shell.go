package display

import (
	"regexp"
	"strings"
)

var plainShellWord = regexp.MustCompile(`^\w[\w./=:,+-]*$`)

// ShellWord quotes text, where it needs that, as one word of a command line.
func ShellWord(text string) string {
	if plainShellWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

package display

import (
	"strings"

	"fmt"
	"slices"

	"github.com/agnivade/levenshtein"
	"github.com/dustin/go-humanize"
)

// Count is a number with its noun: "1 run", "1,200 runs".
func Count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return Number(n) + " " + many
}

// Sentence ends text with a full stop, unless it is empty or has an end already.
func Sentence(text string) string {
	if text = strings.TrimSpace(text); text == "" || strings.ContainsAny(text[len(text)-1:], ".!?") {
		return text
	}
	return text + "."
}

// Number is a count with its thousands set apart.
func Number(n int) string {
	return humanize.Comma(int64(n))
}

// Nearest returns the known word closest to word, or "" if none is close
// enough to be a slip of the finger: one slip in three letters, and three at most.
func Nearest(word string, known []string) string {
	best, fewest := "", mostSlips+1
	written := []rune(strings.ToLower(word))
	for _, candidate := range known {
		meant := []rune(strings.ToLower(candidate))
		if n := slips(written, meant); n < fewest && 3*n <= max(len(written), len(meant)) {
			best, fewest = candidate, n
		}
	}
	return best
}

const mostSlips = 3

// slips counts the letters added, dropped or changed. One pair that changed places counts once.
func slips(written, meant []rune) int {
	n := levenshtein.ComputeDistance(string(written), string(meant))
	for i := 1; i < len(written) && n <= mostSlips+1; i++ {
		swapped := slices.Clone(written)
		swapped[i-1], swapped[i] = swapped[i], swapped[i-1]
		n = min(n, 1+levenshtein.ComputeDistance(string(swapped), string(meant)))
	}
	return n
}

// Hint says what to write in place of an unknown word.
func Hint(word string, known []string) string {
	if nearest := Nearest(word, known); nearest != "" {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	return "use one of " + strings.Join(known, ", ")
}

// List joins the first few names, and counts the rest of the total: "a, b and 3 more".
func List(names []string, most, total int) string {
	list := strings.Join(names[:min(len(names), most)], ", ")
	if total > most {
		list += fmt.Sprintf(" and %d more", total-most)
	}
	return list
}

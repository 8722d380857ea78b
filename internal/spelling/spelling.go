// Package spelling finds the word that a user probably meant, and the form of a noun that fits a number.
package spelling

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the known word closest to word, or "" if none is close
// enough to be a slip of the finger.
func Nearest(word string, known []string) string {
	best, bestDistance := "", min(len(word)/3+1, 3)+1
	for _, candidate := range known {
		if d := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(candidate)); d < bestDistance {
			best, bestDistance = candidate, d
		}
	}
	return best
}

// Hint says what to write in place of an unknown word.
func Hint(word string, known []string) string {
	if nearest := Nearest(word, known); nearest != "" {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	return "use one of " + strings.Join(known, ", ")
}

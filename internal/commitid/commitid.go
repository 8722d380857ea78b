// Package commitid compares the ids of commits without asking git.
package commitid

import "strings"

// Same reports whether two ids name one commit, allowing for git's abbreviations.
func Same(a, b string) bool {
	const shortest = 7
	n := min(len(a), len(b))
	return a != "" && (a == b || n >= shortest && strings.EqualFold(a[:n], b[:n]) && strings.Trim(strings.ToLower(a+b), "0123456789abcdef") == "")
}

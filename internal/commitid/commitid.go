// Package commitid compares and shortens the ids of commits without asking git.
package commitid

import "strings"

const shortest = 7

// IsHash reports whether an id is a hash, and not a tag or a name that an imported history gave.
func IsHash(id string) bool {
	return len(id) >= shortest && len(id) <= 64 && strings.Trim(id, "0123456789abcdefABCDEF") == ""
}

// Short abbreviates a hash, and leaves any other id whole.
func Short(id string) string {
	if IsHash(id) {
		return id[:shortest]
	}
	return id
}

// Same reports whether two ids name one commit, allowing for git's abbreviations.
func Same(a, b string) bool {
	n := min(len(a), len(b))
	return a != "" && a == b || IsHash(a) && IsHash(b) && strings.EqualFold(a[:n], b[:n])
}

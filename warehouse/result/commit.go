package result

import "strings"

const shortHash = 7

// IsHash reports whether an id is a hash, and not a tag or a name that an imported history gave.
func IsHash(id string) bool {
	return len(id) >= shortHash && len(id) <= 64 && strings.Trim(id, "0123456789abcdefABCDEF") == ""
}

// ShortCommit abbreviates a hash, and leaves any other id whole.
func ShortCommit(id string) string {
	if IsHash(id) {
		return id[:shortHash]
	}
	return id
}

// SameCommit reports whether two ids name one commit, allowing for git's abbreviations.
func SameCommit(a, b string) bool {
	n := min(len(a), len(b))
	return a != "" && a == b || IsHash(a) && IsHash(b) && strings.EqualFold(a[:n], b[:n])
}

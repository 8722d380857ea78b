package display

import (
	"strings"

	"gatehouse/warehouse/result"
)

// CommitAddress is a commit's page in a repository on the web, or empty if there can be none.
func CommitAddress(repository, commit string) string {
	if !result.IsHash(commit) {
		return ""
	}
	return Address(repository, "/commit/"+commit)
}

// RangeAddress is the page of the commits after one, up to another.
func RangeAddress(repository, from, to string) string {
	if !result.IsHash(from) || !result.IsHash(to) {
		return ""
	}
	return Address(repository, "/compare/"+from+"..."+to)
}

// Address is that of a path within a repository, or empty if that is not on the web.
func Address(repository, path string) string {
	if WebAddress(repository) == "" {
		return ""
	}
	return WebAddress(strings.TrimSuffix(repository, "/") + path)
}

package summary

import "strings"

// CommitAddress is a commit's page in a repository on the web, or empty if there can be none.
func CommitAddress(repository, commit string) string {
	if !commitHash.MatchString(commit) {
		return ""
	}
	return within(repository, "/commit/"+commit)
}

// RangeAddress is the page of the commits after one, up to another.
func RangeAddress(repository, from, to string) string {
	if !commitHash.MatchString(from) || !commitHash.MatchString(to) {
		return ""
	}
	return within(repository, "/compare/"+from+"..."+to)
}

func within(repository, path string) string {
	if WebAddress(repository) == "" {
		return ""
	}
	return WebAddress(strings.TrimSuffix(repository, "/") + path)
}

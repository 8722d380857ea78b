package display

import (
	"net/url"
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

var linkEscapes = strings.NewReplacer("(", "%28", ")", "%29", "<", "%3C", ">", "%3E", " ", "%20", `\`, "%5C", "`", "%60", `"`, "%22")

// WebAddress returns an http or https URL in a form that cannot end a Markdown
// link early, and nothing for any other address.
func WebAddress(address string) string {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return ""
	}
	return linkEscapes.Replace(parsed.String())
}

package main

import (
	"cmp"
	"fmt"
	"runtime/debug"
	"strings"
)

// version is set by make to the commit that was built.
var version string

// archived becomes the commit in what `git archive` writes, such as a release's source.
const archived = "$Format:%H$"

// builtFrom falls back on the commit that git or a plain `go build` recorded.
func builtFrom() string {
	if !strings.HasPrefix(archived, "$") {
		return cmp.Or(version, fmt.Sprintf("%.12s", archived))
	}
	var commit, dirty string
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			switch {
			case setting.Key == "vcs.revision":
				commit = fmt.Sprintf("%.12s", setting.Value)
			case setting.Key == "vcs.modified" && setting.Value == "true":
				dirty = "-dirty"
			}
		}
	}
	return cmp.Or(version, commit+dirty, "development")
}

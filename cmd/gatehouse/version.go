package main

import (
	"cmp"
	"runtime/debug"
)

// version is set by make to the commit that was built.
var version string

// builtFrom falls back on the commit that a plain `go build` records.
func builtFrom() string {
	var commit, dirty string
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			switch {
			case setting.Key == "vcs.revision":
				commit = setting.Value[:min(12, len(setting.Value))]
			case setting.Key == "vcs.modified" && setting.Value == "true":
				dirty = "-dirty"
			}
		}
	}
	return cmp.Or(version, commit+dirty, "development")
}

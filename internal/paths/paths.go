// Package paths answers what path/filepath leaves open about a path on this machine.
package paths

import (
	"os"
	"path/filepath"
)

// Exists follows links, and is false for a path that cannot be looked at.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Resolved is absolute and has no link, even where its end does not exist.
func Resolved(path string) string {
	path, _ = filepath.Abs(path)
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	} else if parent := filepath.Dir(path); parent != path {
		return filepath.Join(Resolved(parent), filepath.Base(path))
	}
	return path
}

// Within returns a path as seen from a folder, and whether it is that folder or lies in it. It follows no links.
func Within(folder, path string) (relative string, inside bool) {
	relative, err := filepath.Rel(folder, path)
	return relative, err == nil && filepath.IsLocal(relative)
}

package config

import (
	"os"
	"path/filepath"
)

// Names are what the file may be called, in order of preference.
var Names = []string{"gatehouse.yaml", "gatehouse.yml"}

// Find looks for the file from dir up to top. It returns the file and its
// folder or, if there is none, top and "".
func Find(dir, top string) (root, path string) {
	for ; ; dir = filepath.Dir(dir) {
		for _, name := range Names {
			if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
				return dir, filepath.Join(dir, name)
			}
		}
		if len(dir) <= len(top) || dir == filepath.Dir(dir) {
			return top, ""
		}
	}
}

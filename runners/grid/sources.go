package grid

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

const (
	mostSources   = 20_000
	largestHashed = 256 << 10
)

// sources stamps, by path, the files that the commit and its diff do not vouch for.
type sources map[string]string

var commandWord = regexp.MustCompile(`[\w./+-]+`)

func readSources(s Inputs) (sources, error) {
	paths, err := untracked(s)
	if err != nil {
		return nil, err
	}
	if len(paths) > mostSources {
		return nil, fmt.Errorf("there are over %d files that git neither tracks nor ignores, too many to watch for changes: list data and build folders in .gitignore", mostSources)
	}
	// What a suite names may be ignored, or lie elsewhere.
	for _, cell := range s.Cells {
		for _, word := range commandWord.FindAllString(cell.Runner.Command+" "+cell.Runner.Setup, -1) {
			if !filepath.IsAbs(word) {
				word = filepath.Join(s.Root, word)
			}
			paths = append(paths, word)
		}
	}
	found := sources{}
	for _, path := range paths {
		_, seen := found[path]
		if own := strings.HasPrefix(path, s.Warehouse) || strings.HasPrefix(path, s.Dir+string(filepath.Separator)); !seen && !own {
			found[path] = stamp(path)
		}
	}
	maps.DeleteFunc(found, func(_, stamp string) bool { return stamp == "" })
	return found, nil
}

func untracked(s Inputs) (paths []string, err error) {
	if s.Untracked != nil {
		return s.Untracked()
	}
	err = filepath.WalkDir(s.Root, func(path string, entry fs.DirEntry, unreadable error) error {
		switch {
		case len(paths) > mostSources:
			return fs.SkipAll
		case unreadable != nil || entry.IsDir() && path != s.Root && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "__pycache__"):
			return fs.SkipDir
		case !entry.IsDir():
			paths = append(paths, path)
		}
		return nil
	})
	return paths, err
}

// stamp changes when a file does. It is empty for what is not a file.
func stamp(path string) string {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return ""
	}
	if info.Size() <= largestHashed {
		if content, err := os.ReadFile(path); err == nil {
			return digest(content)
		}
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
}

func (s sources) unchanged() bool {
	for path, then := range s {
		if stamp(path) != then {
			return false
		}
	}
	return true
}

var sourceName = regexp.MustCompile(`\.(py|sh|bash|c|cc|cpp|cu|cuh|h|hpp|go|rs|jl|ya?ml|toml|mk|cmake)$|/Makefile$`)

// dropOutputs forgets the files that changed while the grid ran, as its own
// work. Source code that did was edited, and stays to bar resuming.
func (s sources) dropOutputs() {
	maps.DeleteFunc(s, func(path, then string) bool { return !sourceName.MatchString(path) && stamp(path) != then })
}

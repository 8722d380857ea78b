package ingest

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

func (rd *Reader) findSources(paths []string) (sources []source, err error) {
	seen := map[string]bool{}
	for _, path := range paths {
		info, statErr := os.Stat(rd.folder.Abs(path))
		var found []string
		switch {
		case statErr == nil && info.IsDir() && path != "-":
			found, err = rd.filesUnder(path)
		case statErr != nil && strings.ContainsAny(path, "*?[{"):
			found, err = rd.filesMatching(path)
		default:
			sources, seen[rd.folder.Abs(path)] = append(sources, source{path: path, named: true}), true
			continue
		}
		if err != nil {
			return nil, err
		}
		if len(found) == 0 {
			return nil, fmt.Errorf("%s: there are no files there: check the path, and that the benchmark ran", path)
		}
		for _, file := range found {
			if !seen[file] {
				sources, seen[file] = append(sources, source{path: rd.folder.Shown(file)}), true
			}
		}
	}
	return sources, nil
}

// filesUnder leaves out what is hidden, such as .git, and what is not a plain file.
func (rd *Reader) filesUnder(folder string) (files []string, err error) {
	root := rd.folder.Abs(folder)
	err = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		hidden := err == nil && name != "." && strings.HasPrefix(entry.Name(), ".")
		switch path := filepath.Join(root, name); {
		case err != nil:
			return fmt.Errorf("%s: cannot list it (%w): check its permissions", rd.folder.Shown(path), errors.Unwrap(err))
		case hidden && entry.IsDir():
			return fs.SkipDir
		case !hidden && path != rd.settingsPath:
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
				files = append(files, path)
			}
		}
		return nil
	})
	return files, err
}

func (rd *Reader) filesMatching(glob string) (files []string, err error) {
	base, pattern := doublestar.SplitPattern(filepath.ToSlash(filepath.Clean(glob)))
	names, err := doublestar.Glob(os.DirFS(rd.folder.Abs(base)), pattern, doublestar.WithFilesOnly(), doublestar.WithNoFollow(), doublestar.WithNoHidden())
	if err != nil {
		return nil, fmt.Errorf("%s: there is no such file, and it is not a glob: check the path", glob)
	}
	for _, name := range slices.Sorted(slices.Values(names)) {
		files = append(files, filepath.Join(rd.folder.Abs(base), name))
	}
	return files, nil
}

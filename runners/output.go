package runners

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gatehouse/runners/internal/process"
)

// outputFiles are the files in which a command reports.
type outputFiles struct{ dir, glob string }

const asideSuffix = ".gatehouse-earlier"

var globCharacter = regexp.MustCompile(`[*?[\\]`)

func (o outputFiles) pattern() string {
	if filepath.IsAbs(o.glob) {
		return o.glob
	}
	return filepath.Join(globCharacter.ReplaceAllString(o.dir, `\$0`), o.glob)
}

func (o outputFiles) list() ([]string, error) {
	paths, err := filepath.Glob(o.pattern())
	if err != nil {
		return nil, fmt.Errorf("output %q is not a valid glob: %w", o.glob, err)
	}
	return slices.DeleteFunc(paths, func(path string) bool {
		info, err := os.Stat(path)
		return err != nil || !info.Mode().IsRegular() || strings.HasSuffix(path, asideSuffix)
	}), nil
}

// setAside renames the files that match before the command has run, so that
// whatever matches afterwards is its work. Modification times would not tell:
// a command may append to an old file. restore puts back the files that the
// command did not write anew, and so does a kill of this process.
func (o outputFiles) setAside() (restore func(), err error) {
	// A job that was killed with all its processes has left some aside.
	left, _ := filepath.Glob(o.pattern() + asideSuffix)
	for _, aside := range left {
		putBack(strings.TrimSuffix(aside, asideSuffix))
	}
	paths, err := o.list()
	if err != nil {
		return nil, err
	}
	var moved []string
	cancel := func() {}
	if len(paths) > 0 {
		cancel = process.AfterKill(restoreScript, append([]string{asideSuffix}, paths...)...)
	}
	restore = func() {
		for _, path := range moved {
			putBack(path)
		}
		cancel()
	}
	for _, path := range paths {
		if err := os.Rename(path, path+asideSuffix); err != nil {
			restore()
			return nil, fmt.Errorf("move an earlier output out of the way: %w", err)
		}
		moved = append(moved, path)
	}
	return restore, nil
}

func putBack(path string) {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		_ = os.Rename(path+asideSuffix, path)
	} else {
		_ = os.Remove(path + asideSuffix)
	}
}

// What a killed command has written is unfinished, so the earlier file takes its place again.
const restoreScript = `for path; do [ ! -e "$path$0" ] || mv -f -- "$path$0" "$path"; done`

// borrow is setAside for a run whose files are not to stay.
func (o outputFiles) borrow() (restore func(), err error) {
	restoreEarlier, err := o.setAside()
	return func() {
		written, _ := o.list()
		for _, path := range written {
			_ = os.Remove(path)
		}
		restoreEarlier()
	}, err
}

func (o outputFiles) read() ([]commandOutput, error) {
	paths, err := o.list()
	if err != nil {
		return nil, err
	}
	if len(paths) == 0 {
		return nil, fmt.Errorf("%w: the command wrote no file that matches %q in %s", errSilent, o.glob, o.dir)
	}
	var outputs []commandOutput
	for _, path := range paths {
		text, readErr := os.ReadFile(path)
		if readErr != nil {
			err = errors.Join(err, readErr)
			continue
		}
		outputs = append(outputs, commandOutput{strings.TrimPrefix(path, o.dir+string(filepath.Separator)), text, os.DirFS(filepath.Dir(path))})
	}
	return outputs, err
}

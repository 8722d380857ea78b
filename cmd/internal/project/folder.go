package project

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"gatehouse/internal/durable"
	"gatehouse/internal/paths"
)

// Folder is the working folder, from which the user's paths start.
type Folder struct {
	Dir   string
	Stdin io.Reader // what the path "-" reads
	Log   Log       // hears of each file that is written
}

// NewFolder spells dir as git spells a repository's root.
func NewFolder(dir string, stdin io.Reader, log Log) Folder {
	if absolute, err := filepath.Abs(dir); err == nil {
		resolved, _ := filepath.EvalSymlinks(absolute)
		dir = cmp.Or(resolved, absolute)
	}
	return Folder{dir, stdin, log}
}

// WriteFile writes a file whole or not at all. An empty path is skipped.
func (f Folder) WriteFile(path string, write func(io.Writer) error) error {
	return f.WriteFiles(File{path, write})
}

// File is one to be written.
type File struct {
	Path  string
	Write func(io.Writer) error
}

// WriteFiles is WriteFile for several, which it names in one line. One that fails does not stop the others.
func (f Folder) WriteFiles(files ...File) (failures error) {
	var written []string
	for _, file := range files {
		if file.Path == "" {
			continue
		}
		path := f.Abs(file.Path)
		err := PrepareFolder(path)
		if err == nil {
			err = replaceFile(path, file.Write)
		}
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("cannot write %s: %w", f.Shown(path), err))
		} else {
			written = append(written, f.Shown(path))
		}
	}
	if len(written) > 0 {
		f.Log.Printf("Wrote %s", strings.Join(written, ", "))
	}
	return failures
}

func replaceFile(path string, write func(io.Writer) error) error {
	if info, err := os.Lstat(path); err != nil || info.Mode().IsRegular() {
		return durable.Fill(path, write)
	}
	// It is a link or a device, which a rename would replace.
	return durable.Spool(write, func(content io.Reader) error {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o666)
		if err != nil {
			return err
		}
		_, err = io.Copy(file, content)
		return errors.Join(err, file.Close())
	})
}

// OpenFile opens a file that the user named, with errors that call it shown.
func OpenFile(path, shown string) (*os.File, error) {
	file, err := os.Open(path)
	switch failure, _ := errors.AsType[*fs.PathError](err); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s: there is no such file: check the path", shown)
	case failure != nil:
		return nil, fmt.Errorf("%s: cannot open it (%w): check its permissions", shown, failure.Err)
	}
	if info, err := file.Stat(); err == nil && info.IsDir() {
		return nil, errors.Join(fmt.Errorf("%s is a folder: name a file in it", shown), file.Close())
	}
	return file, err
}

// OpenInput is OpenFile for an operand, of which "-" is standard input.
func (f Folder) OpenInput(path string) (io.ReadCloser, error) {
	if path == "-" {
		return io.NopCloser(f.Stdin), nil
	}
	return OpenFile(f.Abs(path), path)
}

// Abs resolves a path that the user typed.
func (f Folder) Abs(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(f.Dir, path)
}

// Shown is a path as short as the user would type it.
func (f Folder) Shown(path string) string {
	if short, inside := paths.Within(f.Dir, path); inside {
		return short
	}
	return path
}

// OwnFolder holds the files that the user has given no other place.
const OwnFolder = ".gatehouse"

// PrepareFolder makes a file's folder. Gatehouse's own ignores itself, so that
// `git add -A` never commits a warehouse.
func PrepareFolder(file string) error {
	dir := filepath.Dir(file)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	ignore := filepath.Join(dir, ".gitignore")
	if _, err := os.Stat(ignore); errors.Is(err, fs.ErrNotExist) && filepath.Base(dir) == OwnFolder {
		return os.WriteFile(ignore, []byte("*\n"), 0o666)
	}
	return nil
}

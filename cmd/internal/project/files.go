package project

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// WriteFile writes a file whole or not at all. An empty path is skipped.
func (p *Project) WriteFile(path string, write func(io.Writer) error) error {
	if path == "" {
		return nil
	}
	var content bytes.Buffer
	path = p.Abs(path)
	err := errors.Join(write(&content), p.PrepareFolder(path))
	if info, statErr := os.Lstat(path); err == nil && statErr == nil && !info.Mode().IsRegular() {
		err = os.WriteFile(path, content.Bytes(), 0o666) // a link or a device, which a rename would replace
	} else if temporary := fmt.Sprintf("%s.%d.new", path, os.Getpid()); err == nil {
		if err = os.WriteFile(temporary, content.Bytes(), 0o666); err == nil {
			err = os.Rename(temporary, path)
		}
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", p.Shown(path), err)
	}
	p.Logf("Wrote %s", p.Shown(path))
	return nil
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
func (p *Project) OpenInput(path string) (io.ReadCloser, error) {
	if path == "-" {
		return io.NopCloser(p.Stdin), nil
	}
	return OpenFile(p.Abs(path), path)
}

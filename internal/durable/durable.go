// Package durable gives a file its name only once it is whole and on the disk,
// so that neither a crash nor a reader ever meets half of one.
package durable

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"
)

// Write replaces the file at path, or leaves it as it was.
func Write(path string, content []byte) error { return Fill(path, copying(bytes.NewReader(content))) }

// Fill is Write for content that is not all in memory.
func Fill(path string, fill func(io.Writer) error) error {
	return write(fill, path+"."+rand.Text()[:8]+".new", path)
}

// Spool is Fill for a place that cannot be renamed to, such as a pipe: use gets the content only once it is whole.
func Spool(fill func(io.Writer) error, use func(io.Reader) error) error {
	file, err := Unnamed(fill)
	if err != nil {
		return err
	}
	defer file.Close()
	return use(file)
}

// Unnamed fills a temporary file, and returns it ready for reading. It has no name, so not even a kill leaves it behind.
func Unnamed(fill func(io.Writer) error) (*os.File, error) {
	file, err := os.CreateTemp("", "gatehouse-spool-")
	if err != nil {
		return nil, err
	}
	if err = os.Remove(file.Name()); err == nil {
		err = fill(file)
	}
	if err == nil {
		_, err = file.Seek(0, io.SeekStart)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func copying(content io.Reader) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.Copy(w, content)
		return err
	}
}

// Copy copies a file by way of a temporary name in the target's folder. The
// caller chooses that name, so that it can find what a killed process left.
func Copy(from, temporary, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	return write(copying(source), temporary, to)
}

func write(fill func(io.Writer) error, temporary, path string) error {
	file, err := os.Create(temporary)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(file, 64<<10)
	if err = fill(buffered); err == nil {
		err = buffered.Flush()
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = Rename(temporary, path)
	}
	if err != nil {
		_ = os.Remove(temporary)
	}
	return err
}

// Rename gives a finished file or folder a name that outlasts a power cut.
func Rename(from, to string) error {
	if err := sync(from); err != nil {
		return err
	}
	if err := os.Rename(from, to); err != nil {
		return err
	}
	return sync(filepath.Dir(to))
}

func sync(path string) error {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return flush(path)
	}
	_ = flush(path) // some network file systems cannot sync a folder, and need not
	return nil
}

func flush(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

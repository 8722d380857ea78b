// Package durable gives a file its name only once it is whole and on the disk.
package durable

import (
	"errors"
	"io"
	"os"
	"path/filepath"
)

// Copy copies a file by way of a temporary name in the target's folder.
func Copy(from, temporary, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.Create(temporary)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	if err = errors.Join(err, target.Sync(), target.Close()); err == nil {
		err = Rename(temporary, to)
	}
	if err != nil {
		_ = os.Remove(temporary)
	}
	return err
}

// Rename renames a file so that the new name outlasts a power cut.
func Rename(from, to string) error {
	if err := os.Rename(from, to); err != nil {
		return err
	}
	if dir, err := os.Open(filepath.Dir(to)); err == nil {
		defer dir.Close()
		_ = dir.Sync() // some network file systems cannot, and need not
	}
	return nil
}

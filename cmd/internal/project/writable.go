package project

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// CheckFile returns why a file could not be written at path. It changes nothing on
// disk, and finds a wrong output path before the work, and not hours later.
func CheckFile(path string) error {
	info, err := os.Stat(path)
	switch link, _ := os.Lstat(path); {
	case err == nil && info.IsDir() || strings.HasSuffix(path, "/"):
		return fmt.Errorf("cannot write %s, since it is a folder: name a file in it", path)
	case err == nil && !link.Mode().IsRegular():
		return cannotWrite(path, access(path, unix.W_OK)) // a link or a device is written through, not replaced
	}
	return cannotWrite(path, takesFiles(filepath.Dir(path)))
}

// checkUpdate is CheckFile for one that is changed in place, if it is there.
func checkUpdate(path string) error {
	if _, err := os.Stat(path); err == nil && CheckFile(path) == nil {
		return cannotWrite(path, access(path, unix.W_OK))
	}
	return CheckFile(path)
}

// CheckFolder returns why files could not be written in the folder at path, which may be yet to make.
func CheckFolder(path string) error { return cannotWrite(path, takesFiles(filepath.Clean(path))) }

// CheckFileOrFolder is for an output that can be either.
func CheckFileOrFolder(path string) error {
	if CheckFolder(path) == nil {
		return nil
	}
	return CheckFile(path)
}

func cannotWrite(path string, cause error) error {
	if cause == nil {
		return nil
	}
	return fmt.Errorf("cannot write %s, since %w: choose another path", path, cause)
}

func takesFiles(folder string) error {
	info, err := os.Stat(folder)
	switch parent := filepath.Dir(folder); {
	case err != nil && parent != folder:
		return takesFiles(parent)
	case err == nil && !info.IsDir():
		return fmt.Errorf("%s is not a folder", folder)
	}
	return access(folder, unix.W_OK|unix.X_OK)
}

func access(path string, mode uint32) error {
	err := unix.Access(path, mode)
	if err == nil {
		return nil
	}
	path, _ = filepath.Abs(path)
	if errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("you may not write to %s", path)
	}
	return fmt.Errorf("%s cannot be written to (%w)", path, err)
}

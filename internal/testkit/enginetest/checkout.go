package enginetest

import (
	"os"
	"path/filepath"
)

// root is found before any test can change the working directory.
var root = func() string {
	dir, _ := os.Getwd()
	for dir != filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
		dir = filepath.Dir(dir)
	}
	return dir
}()

// InCheckout returns the absolute path of a file in the source tree under test.
func InCheckout(parts ...string) string {
	return filepath.Join(append([]string{root}, parts...)...)
}

// Package enginetest finds the programs that tests run.
package enginetest

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Program returns the path of a program on PATH, or calls Missing. A test that needs one is Slow.
func Program(t testing.TB, name string) string {
	t.Helper()
	Slow(t)
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, err)
	}
	return path
}

// Required reports whether a missing engine is a failure, as in CI.
func Required() bool { return os.Getenv("GATEHOUSE_REQUIRE_ENGINES") == "1" }

// Missing skips the test, or fails it if engines are Required.
func Missing(t testing.TB, reason any) {
	t.Helper()
	if Required() {
		t.Fatal(reason)
	}
	t.Skip(reason)
}

// Slow skips the test under -short, which runs only what is quick and needs no engine.
func Slow(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("left out by -short")
	}
}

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

// OwnNetwork returns the start of a shell command that runs a program in a new
// network namespace: as root, or else in a user namespace. It skips the test if
// the script works in neither, which is the kernel's to allow and no package's.
func OwnNetwork(t testing.TB, script string) (prefix string) {
	t.Helper()
	Program(t, "unshare")
	Program(t, "ip")
	var refusals []byte
	for _, prefix := range []string{"unshare --net", "unshare --map-root-user --net"} {
		output, err := exec.CommandContext(t.Context(), "sh", "-c", prefix+` sh -ec "$0"`, script).CombinedOutput()
		if err == nil {
			return prefix
		}
		refusals = append(refusals, output...)
	}
	t.Skipf("%q cannot run in a network namespace here: %s", script, refusals)
	return ""
}

// Python returns the interpreter of an environment that scripts/frameworks.sh
// installs, "frameworks" or "tensorflow", or calls Missing.
func Python(t testing.TB, environment string) string {
	t.Helper()
	Slow(t)
	path := InCheckout(".tools", environment, "bin/python")
	if _, err := os.Stat(path); err != nil {
		Missing(t, "there is no environment "+environment+": run scripts/frameworks.sh")
	}
	return path
}

// Package enginetest finds the programs that tests run.
package enginetest

import (
	"os"
	"os/exec"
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

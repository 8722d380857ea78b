// Package cudatest finds, for tests, the real headers and libraries of CUDA,
// NCCL and PyTorch that scripts/cuda-kit.sh installs.
package cudatest

import (
	"cmp"
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"gatehouse/internal/testkit/enginetest"
)

// Kit is the folder that holds them.
type Kit string

// Find skips the test if there is no kit, unless GATEHOUSE_REQUIRE_ENGINES is 1.
func Find(t testing.TB) Kit {
	t.Helper()
	enginetest.Slow(t)
	kit := cmp.Or(os.Getenv("GATEHOUSE_CUDA_KIT"), enginetest.InCheckout(".cuda-kit"))
	if _, err := os.Stat(filepath.Join(kit, "include/nccl.h")); err != nil {
		enginetest.Missing(t, "there is no CUDA kit: run scripts/cuda-kit.sh")
	}
	return Kit(kit)
}

// Path returns the one file in the kit that a pattern matches.
func (k Kit) Path(t testing.TB, pattern string) string {
	t.Helper()
	matches, err := filepath.Glob(filepath.Join(string(k), pattern))
	if err != nil || len(matches) == 0 {
		t.Fatalf("the CUDA kit lacks %s: run scripts/cuda-kit.sh", pattern)
	}
	return matches[0]
}

// Compile runs the C compiler with the kit's headers, and warnings as errors.
func (k Kit) Compile(t testing.TB, arguments ...string) {
	t.Helper()
	flags := []string{"-Wall", "-Wextra", "-Werror", "-isystem", k.Path(t, "include"), "-isystem", k.Path(t, "targets/*/include")}
	if output, err := exec.CommandContext(t.Context(), "cc", append(flags, arguments...)...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

// Symbols lists what a shared library defines and what it needs, without loading it.
func Symbols(t testing.TB, library string) []elf.Symbol {
	t.Helper()
	file, err := elf.Open(library)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	symbols, err := file.DynamicSymbols()
	if err != nil {
		t.Fatal(err)
	}
	return symbols
}

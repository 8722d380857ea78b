package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gatehouse/internal/testkit/enginetest"
)

// Another module can reach none of our internal packages, as a user's cannot.
func TestItGatesAFunctionFromAnotherModule(t *testing.T) {
	root, dir := enginetest.InCheckout("."), t.TempDir()
	for _, path := range []string{"go.mod", "go.sum", "examples/go/main.go"} {
		content, err := os.ReadFile(filepath.Join(root, path))
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, filepath.Base(path)), content, 0o666)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	run := func(want int, words ...string) string {
		t.Helper()
		command := exec.CommandContext(t.Context(), words[0], words[1:]...)
		command.Dir, command.Env = dir, append(os.Environ(), "GOPROXY=off", "GATEHOUSE_TELEMETRY=off")
		output, err := command.CombinedOutput()
		if command.ProcessState.ExitCode() != want {
			t.Fatalf("%q: %v, want exit code %d:\n%s", words, err, want, output)
		}
		return string(output)
	}
	run(0, "go", "mod", "edit", "-module", "example.com/checksum", "-require", "gatehouse@v0.0.0", "-replace", "gatehouse="+root)
	run(0, "go", "build", "-o", "checksum", ".")

	if output := run(0, "./checksum", "-main"); !strings.HasPrefix(output, "No baseline yet") {
		t.Errorf("the first run gave:\n%s", output)
	}
	if output := run(1, "./checksum", "-passes", "40"); !strings.Contains(output, "critical  checksum") {
		t.Errorf("forty times the work gave:\n%s", output)
	}
	if page, err := os.ReadFile(filepath.Join(dir, "report.html")); !strings.Contains(string(page), "1 regression") {
		t.Errorf("the report lacks the regression: %v", err)
	}
}

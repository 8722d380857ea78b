package enginetest

import (
	"os"
	"testing"
)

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

package native_test

import (
	"flag"
	"testing"
)

// TestMain skips an example under -short, since it builds against PyTorch where that is installed.
func TestMain(m *testing.M) {
	if flag.Parse(); testing.Short() {
		_ = flag.Set("test.skip", "^Example$")
	}
	m.Run()
}

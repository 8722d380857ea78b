// Package promisetest holds the names that users' programs rely on to the lists in the folder promised.
package promisetest

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"gatehouse/internal/testkit/enginetest"
)

var promise = flag.Bool("promise", false, "add new names to the lists of what is promised")

// Hold fails if a promised name is gone, or if a name is there that nobody has promised.
// The flag -promise adds to the list, and never takes from it.
func Hold(t *testing.T, list string, present []string) {
	t.Helper()
	path := enginetest.InCheckout("internal", "testkit", "promisetest", "promised", list+".txt")
	content, err := os.ReadFile(path)
	if err != nil && !*promise {
		t.Fatal(err)
	}
	promised := strings.FieldsFunc(string(content), func(r rune) bool { return r == '\n' })
	for _, name := range promised {
		if !slices.Contains(present, name) {
			t.Errorf("%q is promised to users, and must keep working", name)
		}
	}
	if *promise {
		all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(promised, present))))
		if err := os.WriteFile(path, []byte(strings.Join(all, "\n")+"\n"), 0o666); err != nil {
			t.Fatal(err)
		}
		return
	}
	for _, name := range present {
		if !slices.Contains(promised, name) {
			t.Errorf("%q is new: if it is to stay for good, run this test with -promise", name)
		}
	}
}

package main

import (
	"os"
	"strings"
	"testing"

	"gatehouse/runners"
)

func TestTheManualListsEveryBuiltInSuite(t *testing.T) {
	page, err := os.ReadFile("../../docs/suites.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range runners.Builtins() {
		if !strings.Contains(string(page), "\n| [`"+name+"`](") {
			t.Errorf("docs/suites.md has no row for %s", name)
		}
	}
}

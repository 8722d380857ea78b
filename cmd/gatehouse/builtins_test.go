package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"

	"gatehouse/runners"
)

func TestTheManualListsEveryBuiltInSuite(t *testing.T) {
	page := readText(t, "../../docs/suites.md")
	for _, name := range runners.Builtins() {
		if !strings.Contains(page, "\n| [`"+name+"`](") {
			t.Errorf("docs/suites.md has no row for %s", name)
		}
	}
}

func TestTheManualNamesEveryKeyOfASuite(t *testing.T) {
	var help map[string]map[string]string
	if err := yaml.Unmarshal([]byte(readText(t, "../internal/config/keys.yaml")), &help); err != nil {
		t.Fatal(err)
	}
	page := readText(t, "../../docs/suites.md")
	for _, kind := range []string{"Suite", "Matrix", "Tune", "Server", "Load", "Goodput"} {
		if len(help[kind]) == 0 {
			t.Errorf("keys.yaml has no keys of %s", kind)
		}
		for key := range help[kind] {
			if !regexp.MustCompile("`" + key + "[`:]|\\b" + key + ":").MatchString(page) {
				t.Errorf("docs/suites.md does not name the key %s", key)
			}
		}
	}
}

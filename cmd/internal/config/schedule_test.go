package config

import (
	"strings"
	"testing"
)

func TestPathsCover(t *testing.T) {
	for paths, files := range map[string]map[string]bool{
		`[]`:                                  {"README.md": true},
		`src`:                                 {"src/a/b.cu": true, "src": true, "srcs/a": false, "lib/src/a": false},
		`[./src/, /setup.py]`:                 {"src/a": true, "setup.py": true, "a/setup.py": false},
		`["**/*.{cu,h}"]`:                     {"a.cu": true, "a/b/c.h": true, "a.py": false},
		`["!docs", "!**/*.md"]`:               {"a.py": true, ".ci/run": true, "docs/conf.py": false, "a/b.md": false},
		`[src, "!src/tests", src/tests/perf]`: {"src/a": true, "src/tests/a": false, "src/tests/perf/a": true},
	} {
		file, err := Read("gatehouse.yaml", strings.NewReader("suites: {operators: {paths: "+paths+"}}"))
		if err != nil {
			t.Fatal(err)
		}
		for name, want := range files {
			if got := file.Suites["operators"].Covers(name); got != want {
				t.Errorf("%s covers %s: got %v", paths, name, got)
			}
		}
	}
}

func TestMistakesInASchedule(t *testing.T) {
	const suite = "suites:\n  operators:\n    "
	for content, says := range map[string]string{
		suite + "when: [nightyl]":                  `gatehouse.yaml:3: when: there is no occasion "nightyl": did you mean "nightly"?`,
		suite + "paths: ['src/[a']":                "gatehouse.yaml:3: paths: \"src/[a\" is not a pattern",
		suite + "paths:\n      - !docs/**\n":       "put quotes around",
		suite + "paths:\n      - **/*.cu\n":        "quote",
		suite + "budget: 10":                       "like 90s",
		"comment: never":                           "always or problems",
		"issues: maybe":                            "true or false",
		"benchmarks: {match: a, source: 'a.py:x'}": "like bench/train.py:42",
	} {
		if _, err := Read("gatehouse.yaml", strings.NewReader(content)); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%q: got %v, want %s", content, err, says)
		}
	}
}

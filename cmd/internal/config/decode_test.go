package config

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"gatehouse/gate"
	"gatehouse/warehouse/result"
)

func TestValuesAreReadAsWritten(t *testing.T) {
	file, err := Read("g.yaml", strings.NewReader("\ufeff"+strings.ReplaceAll(`---
testbed:`+"\u00a0"+`010
confidence: 99
report_only: Yes
mainline: trunk
severity: {low: 2.5 %}
benchmarks:
  - match: "nccl/*"
    params: {size: 1024}
    fail_on: High
    also_fail_on: missing
x-shared: &shared
  timeout: 1h 30m
  env: {RATE: 1.10, DEBUG: on, EMPTY: }
suites:
  training:
  own:
    <<: *shared
    timeout: 2m
    command: |
      make
      ./bench
`, "\n", "\r\n")))
	if err != nil {
		t.Fatal(err)
	}
	wantRules := []gate.Rule{{Confidence: 0.99, Tiers: gate.Tiers{Low: 2.5}},
		{Selector: result.Selector{Benchmark: "nccl/*", Params: result.Params{"size": "1024"}}, FailOn: gate.High, AlsoFailOn: []gate.Status{gate.Missing}}}
	if diff := cmp.Diff(wantRules, file.Rules()); diff != "" || file.Testbed != "010" || !file.ReportOnly || file.Mainline[0] != "trunk" {
		t.Errorf("%s%+v", diff, file.Settings)
	}
	suites := file.SuitesInOrder()
	own := suites[1].Suite
	if suites[0].Builtin != "training" || own.Command != "make\n./bench\n" || own.Timeout != 2*time.Minute ||
		!cmp.Equal(own.Env, map[string]string{"RATE": "1.10", "DEBUG": "on", "EMPTY": ""}) {
		t.Errorf("got %+v", suites)
	}
}

func TestMistakesNameTheLine(t *testing.T) {
	for content, want := range map[string]string{
		"testbed: a\nfail_no: low":                 `g.yaml:2: unknown key "fail_no": did you mean "fail_on"?`,
		"suites:\n  a:\n    zzzzzzzz: 1":           `g.yaml:3: unknown key "zzzzzzzz": use one of builtin, command`,
		"testbed: a\ntestbed: b":                   "g.yaml:2: not valid YAML",
		"suites:\n\town: 1":                        "g.yaml:2: not valid YAML",
		"testbed: a\n---\ntestbed: b":              "g.yaml:3: a second document",
		"suites:\n  - own":                         "g.yaml:2: suites takes lines of the form",
		"suites:\n  own:\n    setup: make":         `g.yaml:2: the suite "own" needs a "command"`,
		"treshold: 4%":                             `g.yaml:1: unknown key "treshold": did you mean "severity"?`,
		"suites:\n  own:\n    builtin: trainin":    `g.yaml:2: there is no built-in suite "trainin": did you mean "training"?`,
		"suites:\n  training:\n    timeout: 600":   `g.yaml:3: timeout: "600" is not a length of time`,
		"severity:\n  low: 0.05":                   "g.yaml:2: low: 0.05 could be a fraction or a percentage: write 5% or 0.05%",
		"testbed: a\nseverity: {low: 9, high: 3}":  "g.yaml:2: the severity tiers must",
		"confidence: 100%":                         "g.yaml:1: confidence: the confidence must be between",
		"report_only: maybe":                       "g.yaml:1: report_only: takes true or false",
		"testbed: [a, b]":                          "g.yaml:1: testbed: takes one value",
		"benchmarks:\n  - fail_on: high":           "g.yaml:2: this entry picks no benchmarks",
		"benchmarks:\n  - match: *step":            `g.yaml:2: there is no anchor "step"`,
		"x-a: &a\n  <<: *a\nsuites: *a":            "g.yaml:2: aliases make the file larger",
		"testbed: " + strings.Repeat("a", 1<<20+1): "g.yaml: larger than the limit of 1.0 MiB",
	} {
		if _, err := Read("g.yaml", strings.NewReader(content)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %s", content, err, want)
		}
	}
}

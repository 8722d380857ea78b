// Package config reads gatehouse.yaml.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/goccy/go-yaml"

	"gatehouse/gate"
	"gatehouse/internal/spelling"
	"gatehouse/internal/text"
	"gatehouse/runners"
	"gatehouse/warehouse/result"
)

const maxFileBytes = 1 << 20

// File is the content of gatehouse.yaml. Every field is optional.
type File struct {
	Settings
	Imports
	Suites map[string]Suite `yaml:"suites"`
}

// Settings are the part of the file that a pull request cannot change for itself.
type Settings struct {
	DB       string   `yaml:"db"`
	Testbed  string   `yaml:"testbed"`
	Base     string   `yaml:"base"`
	Mainline []string `yaml:"mainline"`

	MaxAttempts Count    `yaml:"max_attempts"`
	Paired      bool     `yaml:"paired"`
	MaxPairs    Count    `yaml:"max_pairs"`
	PairBudget  Duration `yaml:"pair_budget"`
	ReportOnly  bool     `yaml:"report_only"`

	Comment     Comment `yaml:"comment"`
	AcceptLabel string  `yaml:"accept_label"`
	Issues      *bool   `yaml:"issues"`

	Watching
	Storage

	Strictness
	Benchmarks []Override `yaml:"benchmarks"`
}

// Strictness can be set for all benchmarks, and again for some.
type Strictness struct {
	Confidence Confidence   `yaml:"confidence"`
	Severity   Severity     `yaml:"severity"`
	FailOn     FailOn       `yaml:"fail_on"`
	AlsoFailOn []AlsoFailOn `yaml:"also_fail_on"`
	MinSamples Count        `yaml:"min_samples"`
}

// Severity holds the percent worse at which each tier starts.
type Severity struct {
	Low      Percent `yaml:"low"`
	Medium   Percent `yaml:"medium"`
	High     Percent `yaml:"high"`
	Critical Percent `yaml:"critical"`
}

func (s Severity) check() error { return Strictness{Severity: s}.Rule().Check() }

// Override is one entry under "benchmarks".
type Override struct {
	Match   string            `yaml:"match"`
	Params  map[string]string `yaml:"params"`
	Metric  string            `yaml:"metric"`
	Testbed string            `yaml:"testbed"`
	Better  Better            `yaml:"better"`
	Source  Source            `yaml:"source"`
	Strictness
}

func (o Override) check() error {
	if o.Match == "" && o.Metric == "" && o.Testbed == "" && len(o.Params) == 0 {
		return errors.New(`this entry picks no benchmarks: add "match", such as "nccl/*"`)
	}
	return nil
}

func (o Override) selector() result.Selector {
	return result.Selector{Testbed: o.Testbed, Benchmark: o.Match, Params: o.Params, Metric: o.Metric}
}

// SourceOf returns the line that the last matching override gives a series, if any does.
func (s Settings) SourceOf(testbed string, series result.Series) gate.Source {
	for _, override := range slices.Backward(s.Benchmarks) {
		if override.Source.Path != "" && override.selector().Matches(testbed, series) {
			return gate.Source(override.Source)
		}
	}
	return gate.Source{}
}

// Rule returns the settings as the gate takes them.
func (s Strictness) Rule() gate.Rule {
	rule := gate.Rule{Confidence: float64(s.Confidence), FailOn: gate.Severity(s.FailOn), MinSamples: int(s.MinSamples),
		Tiers: gate.Tiers{Low: float64(s.Severity.Low), Medium: float64(s.Severity.Medium),
			High: float64(s.Severity.High), Critical: float64(s.Severity.Critical)}}
	if s.AlsoFailOn != nil {
		rule.AlsoFailOn = []gate.Status{}
	}
	for _, status := range s.AlsoFailOn {
		rule.AlsoFailOn = append(rule.AlsoFailOn, gate.Status(status))
	}
	return rule
}

// Rules returns the general settings, then each override.
func (s Settings) Rules() []gate.Rule {
	rules := []gate.Rule{s.Rule()}
	for _, override := range s.Benchmarks {
		rule := override.Rule()
		rule.Better = result.Direction(override.Better)
		rule.Selector = override.selector()
		rules = append(rules, rule)
	}
	return rules
}

// Suite is one entry under "suites".
type Suite struct {
	Position
	Name   string
	source yaml.MapSlice  // its keys as written
	lines  map[string]int // of each, with a dot between the levels of a nested one

	Builtin   string            `yaml:"builtin"`
	Command   string            `yaml:"command"`
	Function  string            `yaml:"function"`
	Setup     string            `yaml:"setup"`
	Params    map[string]string `yaml:"params"`
	SetupOnce bool              `yaml:"setup_once"`
	Output    string            `yaml:"output"`
	Python    string            `yaml:"python"`
	Device    string            `yaml:"device"`
	Env       map[string]string `yaml:"env"`
	Timeout   Duration          `yaml:"timeout"`
	Quick     bool              `yaml:"quick"`
	P2P       *bool             `yaml:"p2p"`
	Matrix    Matrix            `yaml:"matrix"`
	Tune      Tune              `yaml:"tune"`
	Schedule
	Reading
	Choices
	Group
	Workload
	Serving
}

// Runner returns the suite as the runners take it.
func (s Suite) Runner() runners.Suite {
	return runners.Suite{Name: s.Name, Builtin: s.Builtin, Command: s.Command, Setup: s.Setup, Output: s.Output,
		Python: s.Python, Device: s.Device, Group: s.Group.runner(), Env: maps.Clone(s.Env),
		Timeout: time.Duration(s.Timeout), Quick: s.Quick, P2P: s.P2P, Choices: s.Choices.runner(),
		Function: s.Function, Workload: s.Workload.runner(), Serving: s.Serving.runner(), Formats: s.Reading.options()}
}

// Read reads a gatehouse.yaml. Errors name the file and the line.
func Read(name string, r io.Reader) (File, error) {
	var file File
	if err := read(name, r, func([]string) any { return &file }); err != nil {
		return file, err
	}
	return file, file.nameSuites()
}

// ReadSuites reads a file that holds "suites", or the keys of one suite, which
// is then named after the file.
func ReadSuites(name string, r io.Reader) ([]Suite, error) {
	var file File
	var single *Suite
	err := read(name, r, func(keys []string) any {
		if slices.ContainsFunc(keys, func(key string) bool { return strings.EqualFold(key, "suites") }) {
			return &file
		}
		single = &Suite{}
		return single
	})
	if single != nil {
		file.Suites = map[string]Suite{strings.TrimSuffix(filepath.Base(name), filepath.Ext(name)): *single}
	}
	if err == nil {
		err = file.nameSuites()
	}
	return file.SuitesInOrder(), err
}

func read(name string, r io.Reader, target func(topKeys []string) any) error {
	content, err := text.Read(r, maxFileBytes)
	if err == nil {
		err = decode(name, content, target)
	}
	if err != nil {
		return text.InFile(name, err)
	}
	return nil
}

func (f File) nameSuites() error {
	for name, suite := range f.Suites {
		if suite.Name = name; suite.Command == "" && suite.Function == "" && slices.Contains(runners.Builtins(), name) {
			suite.Builtin = cmp.Or(suite.Builtin, name)
		}
		suite.inherit(f.Imports)
		f.Suites[name] = suite
	}
	for _, suite := range f.SuitesInOrder() {
		switch {
		case suite.Builtin == "" && suite.Command == "" && suite.Function == "":
			return suite.Blame(fmt.Errorf(`the suite %q needs a "command", a "function", or a "builtin" such as %s`, suite.Name, strings.Join(runners.Builtins(), ", ")))
		case suite.Builtin != "" && !slices.Contains(runners.Builtins(), suite.Builtin):
			return suite.Blame(fmt.Errorf("there is no built-in suite %q: %s", suite.Builtin, spelling.Hint(suite.Builtin, runners.Builtins())))
		}
		if _, err := suite.Cells(); err != nil {
			return err
		}
	}
	return nil
}

// SuitesInOrder lists the suites as the file does.
func (f File) SuitesInOrder() []Suite {
	return slices.SortedFunc(maps.Values(f.Suites), func(a, b Suite) int {
		return cmp.Or(cmp.Compare(a.line, b.line), cmp.Compare(a.Name, b.Name))
	})
}

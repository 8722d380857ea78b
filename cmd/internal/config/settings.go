package config

import (
	"errors"
	"slices"

	"gatehouse/gate"
	"gatehouse/warehouse/result"
)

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

// Check refuses tiers that are out of order.
func (s Severity) Check() error { return Strictness{Severity: s}.Rule().Check() }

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

// Check refuses an entry that picks nothing.
func (o Override) Check() error {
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

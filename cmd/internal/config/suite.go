package config

import (
	"maps"
	"time"

	"github.com/goccy/go-yaml"

	"gatehouse/runners"
)

// Suite is one entry under "suites".
type Suite struct {
	Position
	Name   string
	source yaml.MapSlice  // its keys as written
	lines  map[string]int // of each, with a dot between the levels of a nested one

	Builtin   string            `yaml:"builtin"`
	Command   string            `yaml:"command"`
	Script    string            `yaml:"script"`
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

func (s Suite) isOwn() bool { return s.Command != "" || s.Script != "" || s.Function != "" }

// Runner returns the suite as the runners take it.
func (s Suite) Runner() runners.Suite {
	return runners.Suite{Name: s.Name, Builtin: s.Builtin, Command: s.Command, Setup: s.Setup, Output: s.Output,
		Python: s.Python, Device: s.Device, Group: s.Group.runner(), Env: maps.Clone(s.Env),
		Timeout: time.Duration(s.Timeout), Quick: s.Quick, P2P: s.P2P, Choices: s.Choices.runner(),
		Timing: s.timing(), Script: s.Script, Function: s.Function, Workload: s.Workload.runner(), Serving: s.Serving.runner(), Formats: s.Reading.options()}
}

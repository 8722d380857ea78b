// Package suitefile is a suite as a file defines it: a runners.Suite with a matrix,
// a schedule and a goal to tune for. It expands the matrix into cells, and gives
// each mistake its line.
//
// An axis can set any key of runners.Suite. To add a key, add a field there: package strictyaml lists its tags.
package suitefile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"

	"gatehouse/internal/display"
	"gatehouse/runners"
	"gatehouse/warehouse/formats"
)

// Suite is one entry under "suites".
type Suite struct {
	runners.Suite
	SetupOnce bool   `yaml:"setup_once" after:"params" help:"Run setup once for each checkout, and not before each cell or turn."`
	Matrix    Matrix `yaml:"matrix" after:"p2p" help:"Axes, each with a list of values. Every combination is measured in fresh processes, which see it as MATRIX_NAME."`
	Tune      Tune   `yaml:"tune" help:"What \x60gatehouse tune\x60 seeks among the cells of the matrix."`
	Schedule
	Imports []formats.Import `yaml:"imports" help:"How to read the command's output, if it is in no known format."`

	Position
	source yaml.MapSlice  // its keys as written
	lines  map[string]int // of each, with a dot between the levels of a nested one
}

// Builtin returns a built-in suite with its defaults.
func Builtin(name string) Suite { return Suite{Suite: runners.Suite{Name: name, Builtin: name}} }

func (s Suite) isOwn() bool { return s.Command != "" || s.Script != "" || s.Function != "" }

// Complete takes a suite that has been decoded and named, and checks that it has something to run and a valid matrix.
// Its own imports come after those of its file, and outrank the known formats.
func (s *Suite) Complete(shared []formats.Import) error {
	s.Formats.Imports = slices.Clone(shared)
	for _, layout := range s.Imports {
		layout.Files = cmp.Or(layout.Files, "*")
		s.Formats.Imports = append(s.Formats.Imports, layout)
	}
	if !s.isOwn() && slices.Contains(runners.Builtins(), s.Name) {
		s.Builtin = cmp.Or(s.Builtin, s.Name)
	}
	switch {
	case s.Builtin == "" && !s.isOwn():
		return s.Blame(fmt.Errorf(`the suite %q needs a "command", a "script", a "function", or a "builtin" such as %s`, s.Name, strings.Join(runners.Builtins(), ", ")))
	case s.Builtin != "" && !slices.Contains(runners.Builtins(), s.Builtin):
		return s.Blame(fmt.Errorf("there is no built-in suite %q: %s", s.Builtin, display.Hint(s.Builtin, runners.Builtins())))
	}
	_, err := s.Cells()
	return err
}

package project

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"gatehouse/cmd/internal/config"
	"gatehouse/internal/display"
	"gatehouse/runners"
)

// FindSuite resolves a name in gatehouse.yaml, a built-in name, or a file of suites.
func (p *Project) FindSuite(name string) ([]config.Suite, error) {
	if suite, ok := p.File.Suites[name]; ok {
		return []config.Suite{suite}, nil
	}
	if slices.Contains(runners.Builtins(), name) {
		return []config.Suite{{Name: name, Builtin: name}}, nil
	}
	if extension := strings.ToLower(filepath.Ext(name)); extension != ".yaml" && extension != ".yml" {
		known := slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(runners.Builtins(), maps.Keys(p.File.Suites)))))
		return nil, fmt.Errorf("there is no suite %q: %s", name, display.Hint(name, known))
	}
	file, err := OpenFile(p.Abs(name), name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	suites, err := config.ReadSuites(name, file)
	if err == nil && len(suites) == 0 {
		err = fmt.Errorf(`%s holds no suite: give it a "command", a "script", a "function", a "builtin" or "suites"`, name)
	}
	return suites, err
}

package jobs

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"gatehouse/cmd/internal/config"
	"gatehouse/cmd/internal/grid"
	"gatehouse/internal/spelling"
	"gatehouse/runners"
)

// suites resolves names, and checks that each suite can run before any does.
// With no names it gives the file's suites or, if it has none, the built-in
// ones that this machine can run.
func (p *Project) suites(ctx context.Context, names []string) ([]config.Suite, error) {
	suites, optional, err := p.namedSuites(names)
	if err != nil {
		return nil, err
	}
	return p.runnable(ctx, suites, optional)
}

func (p *Project) namedSuites(names []string) (suites []config.Suite, optional bool, err error) {
	optional = len(names) == 0 && len(p.file.Suites) == 0
	if optional {
		names = runners.Defaults()
	} else if len(names) == 0 {
		suites = p.file.SuitesInOrder()
	}
	for _, name := range names {
		found, err := p.findSuite(name)
		if err != nil {
			return nil, false, err
		}
		suites = append(suites, found...)
	}
	return suites, optional, nil
}

func (p *Project) runnable(ctx context.Context, suites []config.Suite, optional bool) ([]config.Suite, error) {
	var runnable []config.Suite
	for _, suite := range suites {
		suite.Quick = suite.Quick || p.Quick
		switch err := grid.Check(ctx, suite, p.root); {
		case optional && errors.Is(err, runners.ErrNoEngine):
			p.logf("Left out: %v", err)
		case err != nil:
			return nil, suite.Blame(err)
		case slices.ContainsFunc(runnable, func(other config.Suite) bool { return other.Name == suite.Name }):
			return nil, fmt.Errorf("the suite %q is named twice: name it once", suite.Name)
		default:
			runnable = append(runnable, suite)
		}
	}
	return runnable, nil
}

func (p *Project) findSuite(name string) ([]config.Suite, error) {
	if suite, ok := p.file.Suites[name]; ok {
		return []config.Suite{suite}, nil
	}
	if slices.Contains(runners.Builtins(), name) {
		return []config.Suite{{Name: name, Builtin: name}}, nil
	}
	if extension := strings.ToLower(filepath.Ext(name)); extension != ".yaml" && extension != ".yml" {
		known := slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(runners.Builtins(), maps.Keys(p.file.Suites)))))
		return nil, fmt.Errorf("there is no suite %q: %s", name, spelling.Hint(name, known))
	}
	file, err := openFile(p.abs(name), name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	suites, err := config.ReadSuites(name, file)
	if err == nil && len(suites) == 0 {
		err = fmt.Errorf(`%s holds no suite: give it a "command", a "function", a "builtin" or "suites"`, name)
	}
	return suites, err
}

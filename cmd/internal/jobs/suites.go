package jobs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gatehouse/internal/display"
	"gatehouse/native"
	"gatehouse/runners"
	"gatehouse/runners/grid"
	"gatehouse/runners/suitefile"
)

// resolveSuites resolves names, and checks that each suite can run before any does.
func (m *Measurer) resolveSuites(ctx context.Context, names []string) ([]suitefile.Suite, error) {
	suites, optional, err := m.namedSuites(names)
	if err != nil {
		return nil, err
	}
	return m.runnable(ctx, suites, optional)
}

// namedSuites gives, with no names, the file's suites. If it has none they are the built-in
// ones, which are optional: those that this machine cannot run are left out.
func (m *Measurer) namedSuites(names []string) (suites []suitefile.Suite, optional bool, err error) {
	optional = len(names) == 0 && len(m.settings.File.Suites) == 0
	if optional {
		names = native.Suites()
		m.log.Printf("No suite is named, so this takes the built-in ones. `gatehouse init` sets up a suite for your own code.")
	} else if len(names) == 0 {
		suites = m.settings.File.SuitesInOrder()
	}
	for _, name := range names {
		found, err := m.settings.FindSuite(name)
		if err != nil {
			return nil, false, err
		}
		suites = append(suites, found...)
	}
	return suites, optional, nil
}

func (m *Measurer) runnable(ctx context.Context, suites []suitefile.Suite, optional bool) ([]suitefile.Suite, error) {
	var runnable []suitefile.Suite
	for _, suite := range suites {
		suite.Quick = suite.Quick || m.options.Quick
		switch err := grid.Check(ctx, suite, m.settings.Root); {
		case optional && errors.Is(err, runners.ErrNoEngine):
			m.log.Printf("Left out: %v", err)
		case err != nil:
			return nil, suite.Blame(err)
		case slices.ContainsFunc(runnable, func(other suitefile.Suite) bool { return other.Name == suite.Name }):
			return nil, fmt.Errorf("the suite %q is named twice: name it once", suite.Name)
		default:
			runnable = append(runnable, suite)
		}
	}
	return runnable, nil
}

// Selection says what to measure.
type Selection struct {
	Suites []string
	Filter grid.Filter
	Fresh  bool // an interrupted grid starts again
}

func (m *Measurer) selectSuites(s Selection) (suites []suitefile.Suite, optional bool, err error) {
	if suites, optional, err = m.namedSuites(s.Suites); err == nil {
		suites, err = s.Filter.Suites(suites)
	}
	return suites, optional, err
}

func onlyNightly(s suitefile.Suite) bool {
	return !s.RunsOn(suitefile.OnPullRequest, suitefile.InQueue, suitefile.OnMain)
}

// mentionNightly warns of the long wait that a bare `run` may be, since it ignores "when".
func (m *Measurer) mentionNightly(suites []suitefile.Suite) {
	var nightly, others []string
	for _, suite := range suites {
		if onlyNightly(suite) {
			nightly = append(nightly, suite.Name)
		} else {
			others = append(others, display.ShellWord(suite.Name))
		}
	}
	if len(nightly) > 0 && len(others) > 0 {
		m.log.Printf("This measures the nightly suites too (%s). To leave them out: gatehouse run %s", strings.Join(nightly, ", "), strings.Join(others, " "))
	}
}

package main

import (
	"errors"
	"maps"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"gatehouse/internal/testkit/enginetest"
)

var helpExample = regexp.MustCompile(`(?m)^   (\S.*?)(?: +#.*)?$`)

func TestTheExamplesInTheHelpWork(t *testing.T) {
	enginetest.Slow(t)
	untried := everyCommand()
	examplesOf := func(name string) (lines []string) {
		for _, match := range helpExample.FindAllStringSubmatch(everyCommand()[name].Description, -1) {
			lines = append(lines, match[1])
		}
		delete(untried, name)
		return lines
	}
	params := scriptParams(t)
	params.Files = []string{"testdata/help.txtar"}
	// examples COMMAND [OLD NEW]... runs a command's examples in order, with some of their text replaced.
	params.Cmds["examples"] = func(ts *testscript.TestScript, _ bool, args []string) {
		for _, line := range examplesOf(args[0]) {
			if line = strings.NewReplacer(args[1:]...).Replace(line); strings.Contains(line, "://") {
				ts.Fatalf("%s would leave this machine: replace its address", line)
			}
			ts.Logf("$ %s", line)
			err := ts.Exec("bash", "-o", "pipefail", "-c", line)
			if exit, _ := errors.AsType[*exec.ExitError](err); exit == nil || exit.ExitCode() != exitRegression || !strings.Contains(ts.ReadFile("stdout"), "regress") {
				ts.Check(err)
			}
		}
	}
	// flags-of COMMAND only checks the examples' flags.
	params.Cmds["flags-of"] = func(ts *testscript.TestScript, _ bool, args []string) {
		for _, line := range examplesOf(args[0]) {
			ts.Check(ts.Exec("bash", "-c", line+" --help"))
		}
	}
	t.Cleanup(func() {
		if len(untried) > 0 && !t.Failed() {
			t.Errorf("testdata/help.txtar tries no example of %q", slices.Sorted(maps.Keys(untried)))
		}
	})
	testscript.Run(t, params)
}

package runners_test

import (
	"crypto/rand"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"gatehouse/native/bench"
	"gatehouse/runners"
)

// loggingShell notes its arguments, and forgets the environment as ssh does.
const loggingShell = "#!/bin/sh\necho \"$@\" >> \"$0.arguments\"\nenv -i PATH=/usr/bin:/bin sh -c \"$2\"\n"

func TestASuitesEnvIsOnNoCommandLine(t *testing.T) {
	// Each keeps its ranks alive for long enough to be seen.
	aSecond := bench.Timing{Iterations: 1e9, MinIterations: 1e9, MaxTime: time.Second}
	for name, suiteOf := range map[string]func(*testing.T) runners.Suite{
		"native, remote": func(t *testing.T) runners.Suite {
			suite := standIn(t)("", 2)
			suite.Env["PATH"], suite.Group.Hosts, suite.Choices.Sizes = "/usr/bin:/bin", []string{"far"}, []string{"1K"}
			return suite
		},
		"native, MPI": func(*testing.T) runners.Suite {
			suite := onMPI(1)
			suite.Group.Collectives, suite.Choices = []string{"reduce"}, bench.Choices{Sizes: []string{"1M"}, Types: []string{"float"}}
			return suite
		},
		"Python, remote": func(t *testing.T) runners.Suite {
			suite, options := ownStep(t, "import time\ndef step(): time.sleep(0.01)")
			suite.Env, suite.Group.Hosts, suite.Group.Ranks = map[string]string{}, []string{"far"}, []int{1}
			suite.Function = filepath.Join(options.Dir, "mine.py:step")
			return suite
		},
	} {
		t.Run(name, func(t *testing.T) {
			suite := suiteOf(t)
			dir, marker := t.TempDir(), rand.Text()
			suite.Env["MARKER"], suite.Choices.Timing = marker, aSecond
			if suite.Group.Hosts != nil {
				write(t, dir, "remote", loggingShell)
				suite.Group.RemoteShell = filepath.Join(dir, "remote")
			}
			stop := commandLinesWith(t, "MARKER="+marker)
			run := measure(t, suite, runners.Options{Dir: dir})
			lines := stop()
			if got := failures(run); len(got) > 0 {
				t.Fatal(got)
			}
			isWorker := func(line string) bool {
				return strings.HasSuffix(line, " --gatehouse-worker") || strings.HasSuffix(line, "main.py rank")
			}
			if !slices.ContainsFunc(lines, isWorker) {
				t.Errorf("no worker had the variable: %q", lines)
			}
			if suite.Group.Hosts != nil {
				lines = append(lines, read(t, dir, "remote.arguments"))
			}
			if i := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, marker) }); i >= 0 {
				t.Errorf("the variable is in %q", lines[i])
			}
		})
	}
}

// commandLinesWith gathers, until it is stopped, the command lines of the
// processes that have the variable in their environment or their arguments.
func commandLinesWith(t *testing.T, variable string) (stop func() []string) {
	_, value, _ := strings.Cut(variable, "=")
	var lines []string
	found := make(chan []string)
	go func() {
		for {
			all, _ := procfs.AllProcs()
			for _, proc := range all {
				words, _ := proc.CmdLine()
				environment, _ := proc.Environ()
				line := strings.Join(words, " ")
				if has := slices.Contains(environment, variable) || strings.Contains(line, value); has && !slices.Contains(lines, line) {
					lines = append(lines, line)
				}
			}
			select {
			case found <- lines:
				return
			case <-t.Context().Done():
				return
			case <-time.After(100 * time.Millisecond):
			}
		}
	}()
	return func() []string { return <-found }
}

package jobs

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gatehouse/cmd/internal/project"
	"gatehouse/cmd/internal/project/projecttest"
	"gatehouse/internal/testkit/enginetest"
	"gatehouse/warehouse/result"
)

// twoPairs measures the change from one settings file to another, and has a line for each run.
func twoPairs(t *testing.T, before, after, source string) (lines []string) {
	t.Helper()
	enginetest.Program(t, "python3")
	repo := projecttest.New(t, before)
	repo.Commit("work.py", source)
	repo.Git("checkout", "--quiet", "-b", "change")
	repo.Commit("gatehouse.yaml", after+"# changed\n")
	m := measurerIn(repo, project.Labels{PullRequest: 1})
	change := m.ownCheckout(t.Context(), m.settings.File.SuitesInOrder())
	base, err := m.checkOut(t.Context(), m.place.Repo.Commit(t.Context(), "main"), result.Reference, change.suites)
	if err != nil {
		t.Fatal(err)
	}
	defer m.removeCheckout(t.Context(), base)
	p := pairing{Measurer: m, change: change, base: base, dropped: map[string]error{}, keep: func(runs ...result.Run) {
		for _, run := range runs {
			line := fmt.Sprintf("base=%t turns=%t", run.Role == result.Reference, run.Environment[result.InTurnsKey] != "")
			for _, r := range run.Results {
				if r.Metric == "step_time" {
					line += fmt.Sprintf(" %s:%s", r.Params["n"], r.Outcome)
				}
			}
			lines = append(lines, line)
		}
	}}
	for range 2 {
		if _, err := p.measurePair(t.Context(), nil); err != nil {
			t.Fatal(err)
		}
	}
	return lines
}

func TestGridsTakeTurnsAtTheCellsThatTheyShare(t *testing.T) {
	const file = "suites:\n  work: {function: 'work.py:step', device: cpu, matrix: {n: [%s]}}\n"
	got := twoPairs(t, fmt.Sprintf(file, "1, 2"), fmt.Sprintf(file, "3, 2"), "def step(n): pass\n")
	change, base := "base=false turns=true 3:ok 2:ok", "base=true turns=true 1:ok 2:ok"
	if want := []string{change, base, base, change}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAPairThatDoesNotFitIsTakenAgainAsWholeProcesses(t *testing.T) {
	shared := t.TempDir()
	file := fmt.Sprintf("suites:\n  work: {function: 'work.py:step', device: cpu, env: {SHARED: %q}}\n", shared)
	got := twoPairs(t, file, file, `
import fcntl, os
memory = open(os.environ["SHARED"] + "/starts", "a", buffering=1)
memory.write("start\n")
try: fcntl.flock(memory, fcntl.LOCK_EX | fcntl.LOCK_NB)
except OSError: raise MemoryError("there is room for one")
def step(): pass
`)
	change, base := "base=false turns=false :ok", "base=true turns=false :ok"
	if want := []string{change, base, base, change}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if starts, err := os.ReadFile(filepath.Join(shared, "starts")); strings.Count(string(starts), "start") != 6 {
		t.Errorf("want one pair in turns and two of whole processes, got %q and %v", starts, err)
	}
}

package runners_test

import (
	"errors"
	"flag"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"gatehouse/internal/display"
	"gatehouse/internal/testkit/enginetest"
	"gatehouse/runners"
	"gatehouse/warehouse/result"
)

// TestMain skips an example under -short, since it builds against PyTorch where that is installed.
func TestMain(m *testing.M) {
	if flag.Parse(); testing.Short() {
		_ = flag.Set("test.skip", "^ExampleMeasure$")
	}
	m.Run()
}

// measure skips the test if the suite's engine is missing and not required.
func measure(t *testing.T, suite runners.Suite, options runners.Options) result.Run {
	t.Helper()
	if suite.Command == "" {
		enginetest.Slow(t)
	}
	run, err := runners.Measure(t.Context(), suite, options)
	if errors.Is(err, runners.ErrNoEngine) {
		enginetest.Missing(t, err)
	}
	if err != nil {
		t.Fatal(err)
	}
	return run
}

// find returns the run's first result with this metric.
func find(t *testing.T, run result.Run, metric string) result.Result {
	t.Helper()
	for _, r := range run.Results {
		if r.Metric == metric {
			return r
		}
	}
	t.Fatalf("no result has the metric %q: %v", metric, summary(run))
	return result.Result{}
}

// summary has a line for each result, with its value or else its outcome.
func summary(run result.Run) []string {
	var lines []string
	for _, r := range run.Results {
		state := string(r.Outcome)
		if r.Value != nil {
			state = display.Value(*r.Value, r.Unit)
		}
		lines = append(lines, r.String()+": "+state)
	}
	return lines
}

func wantAllOK(t *testing.T, run result.Run, count int) {
	t.Helper()
	for _, r := range run.Results {
		if r.Outcome != result.OK || *r.Value <= 0 {
			t.Fatalf("%s is %s: %s", r.Series, r.Outcome, r.Message)
		}
	}
	if len(run.Results) != count {
		t.Fatalf("got %d results, want %d: %v", len(run.Results), count, summary(run))
	}
}

func wantText(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%q is missing from:\n%s", part, got)
		}
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("got no error, want one with %q", parts)
	}
	wantText(t, err.Error(), parts...)
}

func write(t *testing.T, dir, name, text string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o700); err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, dir, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// eventually waits for what another process brings about in its own time.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func wantGone(t *testing.T, ids []string) {
	t.Helper()
	if len(ids) == 0 {
		t.Fatal("no process reported its id")
	}
	for _, id := range ids {
		pid, err := strconv.Atoi(id)
		if err != nil {
			t.Fatal(err)
		}
		eventually(t, "process "+id+" is gone", func() bool {
			proc, err := procfs.NewProc(pid)
			if err != nil {
				return true
			}
			stat, err := proc.Stat()
			return err != nil || stat.State == "Z"
		})
	}
}

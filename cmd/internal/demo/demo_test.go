package demo

import (
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gatehouse/cmd/internal/project"
	"gatehouse/gate"
	"gatehouse/internal/testkit/enginetest"
)

// The demo's outcome depends on timings, so `make demo` shows it and no test asserts it.
func TestBothChangesApplyAndRun(t *testing.T) {
	enginetest.Slow(t)
	d := demo{Options: Options{Dir: t.TempDir(), Log: io.Discard}}
	if err := d.create(t.Context()); err != nil {
		t.Fatal(err)
	}
	examples := []example{kernels}
	if d.example.suite == training.suite {
		examples = append(examples, training)
	} else if enginetest.Required() {
		t.Error("the demo found no PyTorch")
	}
	for _, e := range examples {
		e.files = maps.Clone(e.files)
		for _, change := range []edit{e.innocent, e.slow} {
			if strings.Count(e.files[e.edited], change.from) != 1 {
				t.Errorf("%s does not apply", change.branch)
			}
			maps.Copy(e.files, e.after(change))
		}
		e.files["gatehouse.yaml"] = e.settings()
		if err := d.commit(t.Context(), "Make both changes", e.files); err != nil {
			t.Fatal(err)
		}
		if _, err := d.ci(t.Context(), 0); err != nil {
			t.Fatal(err)
		}
		worked := "SELECT bool_and(outcome = 'ok'), count(*) FILTER (value > 0) >= 2 FROM results WHERE suite = '" + e.suite + "'"
		if table, err := d.storage.Query(t.Context(), worked); err != nil || fmt.Sprint(table.Rows) != "[[true true]]" {
			t.Errorf("%s: got %v, %v", e.suite, table.Rows, err)
		}
	}
}

func TestAFolderInUseIsRefused(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "bench.c"), nil, 0o666); err != nil {
		t.Fatal(err)
	}
	if err := Run(t.Context(), Options{Dir: dir}); err == nil || !strings.Contains(err.Error(), "not empty") {
		t.Errorf("got %v", err)
	}
}

func TestTheCommentGoesToAFile(t *testing.T) {
	var out strings.Builder
	d := demo{Options: Options{Dir: t.TempDir(), Out: &out, Log: io.Discard}, storage: &project.Storage{Path: "results.duckdb"}}
	if err := d.finish(&gate.Verdict{Outcome: gate.Fail}); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(d.Dir, project.OwnFolder, "comment.md")
	comment, err := os.ReadFile(path)
	if !strings.HasPrefix(string(comment), "### ❌") || !strings.Contains(out.String(), path) || strings.Contains(out.String(), "###") {
		t.Errorf("the comment is %q (%v), and the demo says:\n%s", comment, err, &out)
	}
}

package demo

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gatehouse/internal/testkit/enginetest"
)

// The demo's outcome depends on timings, so `make demo` shows it and no test asserts it.
func TestBothChangesApplyAndRun(t *testing.T) {
	enginetest.Slow(t)
	d := demo{Options: Options{Dir: t.TempDir(), Log: io.Discard}}
	if err := d.create(t.Context()); err != nil {
		t.Fatal(err)
	}
	for _, change := range []edit{innocent, slow} {
		if strings.Count(benchmark, change.from) != 1 {
			t.Errorf("%s does not apply", change.branch)
		}
		files := map[string]string{"bench.c": strings.Replace(benchmark, change.from, change.to, 1), "gatehouse.yaml": settings}
		if err := d.commit(t.Context(), change.subject, files); err != nil {
			t.Fatal(err)
		}
		if _, err := d.ci(t.Context(), 0); err != nil {
			t.Fatal(err)
		}
		if table, err := d.storage.Query(t.Context(), "SELECT DISTINCT benchmark FROM results WHERE value > 0"); err != nil || len(table.Rows) != 2 {
			t.Errorf("got %v, %v", table.Rows, err)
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

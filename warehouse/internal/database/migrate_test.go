package database

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

var steps = []string{"CREATE TABLE storage.t AS SELECT 7 AS kept", "ALTER TABLE storage.t ADD COLUMN added INTEGER DEFAULT 8"}

func query(t *testing.T, path string, steps []string, sql string) (value int) {
	t.Helper()
	db, err := open(t.Context(), path, true, steps)
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(db.QueryRowContext(t.Context(), sql).Scan(&value), db.Close()); err != nil {
		t.Fatal(err)
	}
	return value
}

func TestMigrating(t *testing.T) {
	path := filepath.Join(t.TempDir(), "w.duckdb")
	// What a kill during creation leaves behind.
	if err := os.WriteFile(path+".new", []byte("half a file"), 0o666); err != nil {
		t.Fatal(err)
	}
	query(t, path, steps[:1], "SELECT 1")

	if _, err := open(t.Context(), path, false, steps); !errors.Is(err, errOutdated) {
		t.Errorf("a reader of an old schema got %v", err)
	}
	if _, err := open(t.Context(), path, true, append(steps[:2:2], "not SQL")); err == nil || !strings.Contains(err.Error(), "version 3") {
		t.Errorf("a broken migration gave %v", err)
	}
	if version := query(t, path, steps[:1], "SELECT max(version) FROM storage.migrations"); version != 1 {
		t.Errorf("a broken migration left version %d", version)
	}

	if sum := query(t, path, steps, "SELECT kept + added FROM storage.t"); sum != 15 {
		t.Errorf("got %d", sum)
	}
	if kept := query(t, path+".v1.backup", steps[:1], "SELECT kept FROM storage.t"); kept != 7 {
		t.Errorf("the backup holds %d", kept)
	}

	before, _ := os.ReadFile(path)
	_, err := open(t.Context(), path, true, steps[:1])
	if after, _ := os.ReadFile(path); err == nil || !strings.Contains(err.Error(), "upgrade gatehouse") || !bytes.Equal(before, after) {
		t.Errorf("a newer file gave %v", err)
	}
}

func TestAnotherProgramsDatabaseIsLeftAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "theirs.duckdb")
	db, err := connect(t.Context(), path, true)
	if err != nil || db.Close() != nil {
		t.Fatal(err)
	}
	if _, err := Open(t.Context(), path, true); err == nil || !strings.Contains(err.Error(), "not a gatehouse warehouse") {
		t.Errorf("got %v", err)
	}
}

func TestAFileThatMayNotBeUsedIsNotCalledDamaged(t *testing.T) {
	refused := &os.PathError{Op: "open", Path: "results.duckdb", Err: os.ErrPermission}
	if got := Explain(refused).Error(); !strings.Contains(got, "change its owner") {
		t.Error(got)
	}
}

package database

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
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

	if _, err := open(t.Context(), path, false, steps); !errors.Is(err, errNeedsWriter) {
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

func TestAReaderThatCannotMigrateReadsACopy(t *testing.T) {
	path, temporary := filepath.Join(t.TempDir(), "w.duckdb"), t.TempDir()
	t.Setenv("TMPDIR", temporary)
	query(t, path, steps[:1], "SELECT 1")
	// Permissions would not stop root, but a folder in the backup's place does.
	if err := errors.Join(os.MkdirAll(path+".v1.backup/taken", 0o777), os.Chmod(path, 0o444)); err != nil {
		t.Fatal(err)
	}
	db, err := readAfterWriter(t.Context(), path, steps)
	if err != nil {
		t.Fatal(err)
	}
	var added int
	if err := errors.Join(db.QueryRowContext(t.Context(), "SELECT added FROM storage.t").Scan(&added), db.Close()); err != nil || added != 8 {
		t.Errorf("got %d, %v", added, err)
	}
	if left, _ := os.ReadDir(temporary); len(left) > 0 {
		t.Errorf("it left %v behind", left)
	}
	if _, err := open(t.Context(), path, false, steps); !errors.Is(err, errNeedsWriter) {
		t.Errorf("the file itself gave %v", err)
	}
}

func TestAReleasedMigrationNeverChanges(t *testing.T) {
	for i, want := range []string{"4673306b3244bb8872205e0f7e3775789b2c79ed2036593ec569c1b0722a12c0"} {
		if got := fmt.Sprintf("%x", sha256.Sum256([]byte(migrations[i]))); got != want {
			t.Errorf("migration %d has the checksum %s: restore it, and make the change in a new one", i+1, got)
		}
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

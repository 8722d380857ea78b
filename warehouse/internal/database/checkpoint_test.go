package database

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const blockSize = 256 << 10

// interrupted returns a warehouse's files when a checkpoint has written all but its header, and the main one before it.
func interrupted(t *testing.T) (files map[string][]byte, before []byte) {
	path := filepath.Join(t.TempDir(), "w")
	query(t, path, migrations, "CREATE TABLE t AS SELECT 3 AS n")
	before, _ = os.ReadFile(path)
	db, err := Open(t.Context(), path, true)
	if err != nil {
		t.Fatal(err)
	}
	_, err = db.Exec(t.Context(), "INSERT INTO t VALUES (4); SET debug_checkpoint_abort = 'after_free_list_write'")
	if err != nil || db.checkpoint(t.Context()) == nil {
		t.Fatal("the checkpoint was not interrupted:", err)
	}
	files = map[string][]byte{}
	for _, suffix := range []string{"", ".wal", journalSuffix} {
		if files[suffix], err = os.ReadFile(path + suffix); err != nil {
			t.Fatal(err)
		}
	}
	if err := db.Close(); err != nil || wasInterrupted(path) {
		t.Fatal("a process that outlives its checkpoint leaves the journal:", err)
	}
	return files, before
}

func layOut(t *testing.T, files map[string][]byte) string {
	path := filepath.Join(t.TempDir(), "w")
	for suffix, content := range files {
		if err := os.WriteFile(path+suffix, content, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return path
}

func total(t *testing.T, path string, write bool) (sum int, err error) {
	err = With(t.Context(), path, write, func(db *DB) error {
		return db.QueryRowContext(t.Context(), "SELECT sum(n)::INTEGER FROM t").Scan(&sum)
	})
	return sum, err
}

func TestABlockThatACheckpointToreIsRestored(t *testing.T) {
	files, before := interrupted(t)
	// The write of the first block stopped after one page.
	copy(files[""][headersSize+4096:headersSize+blockSize], before[headersSize+4096:])

	if _, err := total(t, layOut(t, map[string][]byte{"": files[""], ".wal": files[".wal"]}), true); err == nil || !strings.Contains(err.Error(), "checksum") {
		t.Fatalf("DuckDB alone gave %v, so the journal may no longer be needed", err)
	}
	for _, write := range []bool{false, true} {
		path := layOut(t, files)
		if sum, err := total(t, path, write); sum != 7 || err != nil || wasInterrupted(path) {
			t.Errorf("writing %t: got %d, %v", write, sum, err)
		}
	}
	snapshot := filepath.Join(t.TempDir(), "copy")
	if err := Snapshot(t.Context(), layOut(t, files), snapshot); err != nil {
		t.Fatal(err)
	}
	if sum, err := total(t, snapshot, false); sum != 7 || err != nil {
		t.Errorf("a snapshot gave %d, %v", sum, err)
	}
}

func TestAJournalChangesNoFileThatIsWhole(t *testing.T) {
	files, _ := interrupted(t)
	later := layOut(t, files)
	if _, err := total(t, later, true); err != nil {
		t.Fatal(err)
	}
	ended, _ := os.ReadFile(later)
	damagedSince := slices.Clone(ended)
	damagedSince[headersSize+100]++
	for name, content := range map[string][]byte{"not torn": files[""], "ended": ended, "damaged since": damagedSince} {
		path := layOut(t, map[string][]byte{"": content, journalSuffix: files[journalSuffix]})
		file, err := os.OpenFile(path, os.O_RDWR, 0)
		if err != nil {
			t.Fatal(err)
		}
		err = errors.Join(restoreTornBlocks(file), file.Close())
		if after, _ := os.ReadFile(path); err != nil || !bytes.Equal(after, content) || wasInterrupted(path) {
			t.Errorf("%s: it was changed, or the journal stayed: %v", name, err)
		}
	}
}

func TestDuckDBTakesNoCheckpointOfItsOwn(t *testing.T) {
	path := filepath.Join(t.TempDir(), "w")
	db, err := Open(t.Context(), path, true)
	if err != nil {
		t.Fatal(err)
	}
	before, _ := os.ReadFile(path)
	// More than the 16 MiB of log at which it would.
	_, err = db.Exec(t.Context(), "CREATE TABLE t AS SELECT repeat('x', 500) AS text FROM range(50000)")
	if err := errors.Join(err, db.disconnect()); err != nil {
		t.Fatal(err)
	}
	if after, _ := os.ReadFile(path); !bytes.HasPrefix(after, before[:headersSize+blockSize]) {
		t.Error("the headers or the metadata changed with no journal")
	}
}

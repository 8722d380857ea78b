package database

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
)

const whenDamaged = "move it away, then restore a backup, ingest an export, or fetch from the store with `gatehouse sync`"

type explained struct {
	error
	advice string
}

func (e explained) Error() string { return fmt.Sprintf("%s (%v)", e.advice, e.error) }
func (e explained) Unwrap() error { return e.error }

// Explain adds a way forward to DuckDB's errors about the file and its disk.
func Explain(err error) error {
	if _, done := errors.AsType[explained](err); done || err == nil {
		return err
	}
	for _, trouble := range []struct {
		advice string
		signs  []string
	}{
		{"the disk is full, and what was stored before is safe: make room and try again", []string{"no space left on device", "disk quota exceeded", "file too large"}},
		{"the warehouse is damaged, and was left as it is: " + whenDamaged, []string{"corrupt database file", "could not read enough bytes"}},
		{"a newer DuckDB wrote it, and it was left as it is: upgrade gatehouse", []string{"database file with version number", "newer version of duckdb"}},
		{"this user may not use it: change its owner or its folder's, or name another with --db", []string{"permission denied", "read-only file system"}},
		{"another program has it open: close that one, and query with `gatehouse sql`, which takes turns", []string{"conflicting lock"}},
	} {
		for _, sign := range trouble.signs {
			if strings.Contains(strings.ToLower(err.Error()), sign) {
				return explained{err, trouble.advice}
			}
		}
	}
	return err
}

// checkLength finds a file that was cut short. DuckDB reads blocks only as it
// needs them, and would write on.
func (db *DB) checkLength(ctx context.Context) error {
	var needed int64
	err := db.QueryRowContext(ctx, "SELECT used_blocks * block_size FROM pragma_database_size() WHERE database_name = ?", catalog).Scan(&needed)
	if err != nil {
		return Explain(err)
	}
	if info, err := os.Stat(db.path); err == nil && info.Size() < needed {
		return fmt.Errorf("it is cut short, and was left as it is: %s", whenDamaged)
	}
	return nil
}

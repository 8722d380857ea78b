package database

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"gatehouse/internal/durable"
)

//go:embed migrations/*.sql
var migrationFiles embed.FS

// migrations[n] takes the schema from version n to n+1. A released one never changes.
var migrations = func() (steps []string) {
	names, _ := fs.Glob(migrationFiles, "migrations/*.sql")
	last := ""
	for _, name := range names {
		step, _ := migrationFiles.ReadFile(name)
		// The files that share a number are one migration.
		if number, _, _ := strings.Cut(name, "_"); number != last {
			steps, last = append(steps, ""), number
		}
		steps[len(steps)-1] += string(step) + "\n"
	}
	return steps
}()

var errNeedsWriter = errors.New("its schema is out of date, or a write to it was interrupted")

func (db *DB) version(ctx context.Context, newest int) (int, error) {
	var version int
	if err := db.QueryRowContext(ctx, "SELECT max(version) FROM storage.migrations").Scan(&version); err != nil {
		return 0, fmt.Errorf("not a gatehouse warehouse, or a damaged one: check the path, or %s (%w)", whenDamaged, err)
	}
	if version > newest {
		return 0, fmt.Errorf("its schema is version %d and this gatehouse knows up to %d: upgrade gatehouse", version, newest)
	}
	return version, nil
}

// readAfterWriter migrates or mends the file for a reader. Where it cannot, as on a read-only disk, it does so to a copy.
func readAfterWriter(ctx context.Context, path string, steps []string) (*DB, error) {
	db, refusal := writeThenRead(ctx, path, steps)
	if refusal == nil || ctx.Err() != nil {
		return db, refusal
	}
	dir, err := os.MkdirTemp("", "gatehouse-migrated-")
	if err == nil {
		copied := filepath.Join(dir, "copy.duckdb")
		if err = Snapshot(ctx, path, copied); err == nil {
			db, err = writeThenRead(ctx, copied, steps)
		}
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot bring it up to date: %w; nor a copy of it: %w", refusal, err), os.RemoveAll(dir))
	}
	db.copyDir = dir
	return db, nil
}

func writeThenRead(ctx context.Context, path string, steps []string) (*DB, error) {
	db, err := open(ctx, path, true, steps)
	if err != nil {
		return nil, err
	}
	if err := db.Close(); err != nil {
		return nil, err
	}
	return open(ctx, path, false, steps)
}

// upgrade copies the closed file aside, then migrates it.
func upgrade(ctx context.Context, path string, version int, steps []string) (*DB, error) {
	backup := fmt.Sprintf("%s.v%d.backup", path, version)
	if err := durable.Copy(path, backup+".new", backup); err != nil {
		return nil, fmt.Errorf("cannot back it up before migrating: %w", Explain(err))
	}
	db, err := connectWhole(ctx, path, true)
	if err != nil {
		return nil, err
	}
	if err := db.migrate(ctx, version, steps); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

func (db *DB) migrate(ctx context.Context, from int, steps []string) error {
	return db.Transact(ctx, func() error {
		_, err := db.ExecContext(ctx, `CREATE SCHEMA IF NOT EXISTS storage;
			CREATE TABLE IF NOT EXISTS storage.migrations (version INTEGER NOT NULL, applied_at TIMESTAMP NOT NULL)`)
		if err != nil {
			return err
		}
		for version := from + 1; version <= len(steps); version++ {
			if _, err := db.ExecContext(ctx, steps[version-1]); err != nil {
				return fmt.Errorf("cannot migrate to version %d, and left it as it was: %w", version, err)
			}
			if _, err := db.ExecContext(ctx, "INSERT INTO storage.migrations VALUES (?, ?)", version, time.Now().UTC()); err != nil {
				return err
			}
		}
		return nil
	})
}

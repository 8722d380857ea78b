// Package database opens the DuckDB file: it takes turns with other processes,
// creates the file whole, and brings its schema up to date.
package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/duckdb/duckdb-go/v2"
	"github.com/gofrs/flock"
)

const (
	catalog  = "warehouse"
	lockPoll = 10 * time.Millisecond
)

// DB is one connection, and the lock that keeps other processes' writes away
// until Close.
type DB struct {
	*sql.Conn
	pool *sql.DB
	lock *flock.Flock
}

// Open waits for its turn and opens the file. A writer creates it; for a
// reader, a missing file is an error that wraps fs.ErrNotExist.
func Open(ctx context.Context, path string, write bool) (*DB, error) {
	db, err := open(ctx, path, write, migrations)
	if errors.Is(err, errOutdated) {
		if db, err = open(ctx, path, true, migrations); err != nil {
			return nil, err
		}
		if err := db.Close(); err != nil {
			return nil, err
		}
		return open(ctx, path, false, migrations)
	}
	return db, err
}

func open(ctx context.Context, path string, write bool, steps []string) (*DB, error) {
	path, err := prepare(path, write)
	if err != nil {
		return nil, err
	}
	lock, err := takeTurn(ctx, path, write)
	if err != nil {
		return nil, err
	}
	db, err := openLocked(ctx, path, write, steps)
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	db.lock = lock
	return db, nil
}

// prepare returns the file's real path, so that all its names share one lock.
func prepare(path string, write bool) (string, error) {
	// DuckDB would take a relative path that starts like "md:" for a service.
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	info, err := os.Stat(path)
	switch {
	case err == nil && info.IsDir():
		return "", fmt.Errorf("this is a folder: name a file in it, such as %s", filepath.Join(path, "results.duckdb"))
	case errors.Is(err, fs.ErrNotExist) && write:
		return path, os.MkdirAll(filepath.Dir(path), 0o777)
	}
	return path, err
}

// takeTurn locks a file beside the database, because closing any descriptor of
// the database itself would drop DuckDB's own lock.
func takeTurn(ctx context.Context, path string, write bool) (*flock.Flock, error) {
	lock := flock.New(path+".lock", flock.SetPermissions(0o666))
	try := lock.TryRLockContext
	if write {
		try = lock.TryLockContext
	}
	if _, err := try(ctx, lockPoll); err != nil {
		if _, statErr := os.Stat(lock.Path()); !write && ctx.Err() == nil && statErr != nil {
			return lock, nil //nolint:nilerr // a read-only folder, where no writer has been
		}
		return nil, fmt.Errorf("cannot take the lock: %w", err)
	}
	return lock, nil
}

func openLocked(ctx context.Context, path string, write bool, steps []string) (*DB, error) {
	// An empty file is what mktemp leaves, and holds nothing to lose.
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0 {
		if !write {
			return nil, fs.ErrNotExist
		}
		if err := create(ctx, path, steps); err != nil {
			return nil, fmt.Errorf("cannot create it: %w", err)
		}
	}
	db, err := connect(ctx, path, write)
	if err != nil {
		return nil, err
	}
	version, err := db.version(ctx, len(steps))
	if err == nil && version == len(steps) {
		return db, nil
	}
	if err := errors.Join(err, db.Close()); err != nil {
		return nil, err
	}
	if !write {
		return nil, errOutdated
	}
	return upgrade(ctx, path, version, steps)
}

// create builds the file under another name, so that a kill never leaves half of one.
func create(ctx context.Context, path string, steps []string) error {
	temporary := path + ".new"
	for _, leftover := range []string{temporary, temporary + ".wal", path + ".wal"} {
		if err := os.Remove(leftover); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	db, err := connect(ctx, temporary, true)
	if err != nil {
		return err
	}
	err = db.migrate(ctx, 0, steps)
	if err == nil {
		_, err = db.ExecContext(ctx, "CHECKPOINT")
	}
	if err := errors.Join(err, db.Close()); err != nil {
		return err
	}
	return os.Rename(temporary, path)
}

// connect attaches the file to an empty database. As the driver's address, a
// path with "#", "%" or "?" in it would be read as a URL.
func connect(ctx context.Context, path string, write bool) (*DB, error) {
	connector, err := duckdb.NewConnector("?autoinstall_known_extensions=false&autoload_known_extensions=false", nil)
	if err != nil {
		return nil, err
	}
	pool := sql.OpenDB(connector)
	conn, err := pool.Conn(ctx)
	if err != nil {
		return nil, errors.Join(err, pool.Close())
	}
	db := &DB{Conn: conn, pool: pool}
	quoted := strings.ReplaceAll(path, "'", "''")
	_, err = conn.ExecContext(ctx, fmt.Sprintf("SET temp_directory = '%s.tmp'; ATTACH '%[1]s' AS %s (TYPE duckdb, READ_ONLY %t); USE %[2]s", quoted, catalog, !write))
	switch {
	case err == nil:
		return db, nil
	case strings.Contains(err.Error(), "Conflicting lock"):
		err = fmt.Errorf("another program has it open: close that one, and query with `gatehouse sql`, which takes turns (%w)", err)
	default:
		err = fmt.Errorf("cannot open it, and left it as it is: check the path, or move it away and restore a backup (%w)", err)
	}
	return nil, errors.Join(err, db.Close())
}

// Close closes the file and lets the next process in.
func (db *DB) Close() error {
	err := errors.Join(db.Conn.Close(), db.pool.Close())
	if db.lock != nil {
		err = errors.Join(err, db.lock.Close())
	}
	return err
}

// Transact runs work so that either all of its writes last, or none.
func (db *DB) Transact(ctx context.Context, work func() error) error {
	if _, err := db.ExecContext(ctx, "BEGIN"); err != nil {
		return err
	}
	if err := work(); err != nil {
		_, _ = db.ExecContext(context.WithoutCancel(ctx), "ROLLBACK") // closing rolls back too
		return err
	}
	_, err := db.ExecContext(ctx, "COMMIT")
	return err
}

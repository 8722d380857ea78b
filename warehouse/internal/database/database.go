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

	"github.com/duckdb/duckdb-go/v2"
	"github.com/gofrs/flock"

	"gatehouse/internal/durable"
)

const (
	catalog = "warehouse"
	// storageVersion is the oldest of DuckDB's formats that compresses text with zstd.
	storageVersion = "STORAGE_VERSION 'v1.2.0'"
)

// DB is one connection, and the lock that keeps other processes' writes away
// until Close.
type DB struct {
	*sql.Conn
	pool *sql.DB
	lock *flock.Flock
	path string
	// file is a writer's own descriptor, for the journal. It is closed last, since that drops DuckDB's lock too.
	file *os.File
	// copyDir is the temporary folder that holds the file, if that is a copy. Close removes it.
	copyDir string
}

// Open waits for its turn and opens the file. A writer creates it; for a
// reader, a missing file is an error that wraps fs.ErrNotExist.
func Open(ctx context.Context, path string, write bool) (*DB, error) {
	db, err := open(ctx, path, write, migrations)
	if errors.Is(err, errNeedsWriter) {
		return readAfterWriter(ctx, path, migrations)
	}
	return db, err
}

// With opens the file for the time of one piece of work. A writer's is one
// transaction. The work must leave DuckDB's settings as they are.
func With(ctx context.Context, path string, write bool, work func(*DB) error) error {
	db, err := Open(ctx, path, write)
	if err != nil {
		return fmt.Errorf("warehouse %s: %w", path, err)
	}
	if write {
		err = db.Transact(ctx, func() error { return work(db) })
	} else {
		err = work(db)
	}
	if err == nil && db.copyDir == "" && db.park(ctx) {
		return db.unlock()
	}
	return errors.Join(err, db.Close())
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
	} else if target, err := os.Readlink(path); err == nil {
		// A new file in the link's place would pass for the history that is on a disk that is not mounted.
		return "", fmt.Errorf("this is a link to %s, which is not there: mount its disk, or name that path to start a warehouse there", target)
	}
	info, err := os.Stat(path)
	switch {
	case err == nil && info.IsDir():
		return "", fmt.Errorf("this is a folder: name a file in it, such as %s", filepath.Join(path, "results.duckdb"))
	case errors.Is(err, fs.ErrNotExist) && write:
		return path, Explain(os.MkdirAll(filepath.Dir(path), 0o777))
	}
	return path, err
}

func openLocked(ctx context.Context, path string, write bool, steps []string) (*DB, error) {
	// An empty file is what mktemp leaves, and holds nothing to lose.
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0 {
		if !write {
			return nil, fs.ErrNotExist
		}
		if err := create(ctx, path, steps); err != nil {
			return nil, fmt.Errorf("cannot create it: %w", Explain(err))
		}
	}
	if !write && wasInterrupted(path) {
		return nil, errNeedsWriter
	}
	db, err := connectWhole(ctx, path, write)
	if err != nil {
		return nil, err
	}
	version, err := db.version(ctx, len(steps))
	if err == nil {
		err = db.checkLength(ctx)
	}
	if err == nil && version == len(steps) {
		return db, nil
	}
	if err == nil {
		err = db.checkpoint(ctx) // so that the backup needs no log, while a file that is refused stays as it is
	}
	if err := errors.Join(err, db.disconnect()); err != nil {
		return nil, err
	}
	if !write {
		return nil, errNeedsWriter
	}
	return upgrade(ctx, path, version, steps)
}

// create builds the file under another name, so that a kill never leaves half of one.
func create(ctx context.Context, path string, steps []string) error {
	temporary := path + ".new"
	if err := removeAll(temporary, temporary+".wal", path+".wal", path+journalSuffix); err != nil {
		return err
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
		return errors.Join(err, removeAll(temporary, temporary+".wal"))
	}
	return durable.Rename(temporary, path)
}

// Empty opens a database in memory, with no tables.
func Empty(ctx context.Context) (*DB, error) {
	connector, err := duckdb.NewConnector("?autoinstall_known_extensions=false&autoload_known_extensions=false", nil)
	if err != nil {
		return nil, err
	}
	pool := sql.OpenDB(connector)
	conn, err := pool.Conn(ctx)
	if err != nil {
		return nil, errors.Join(err, pool.Close())
	}
	return &DB{Conn: conn, pool: pool}, nil
}

// connectWhole connects to a file that exists. A writer first mends what an interrupted checkpoint left.
func connectWhole(ctx context.Context, path string, write bool) (db *DB, err error) {
	if !write {
		return connect(ctx, path, false)
	}
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil, Explain(err)
	}
	if err = restoreTornBlocks(file); err == nil {
		db, err = connect(ctx, path, true)
	}
	if err != nil {
		return nil, errors.Join(Explain(err), file.Close())
	}
	db.file = file
	return db, nil
}

// connect attaches the file to an empty database. As the driver's address, a
// path with "#", "%" or "?" in it would be read as a URL.
func connect(ctx context.Context, path string, write bool) (*DB, error) {
	db, err := engineFor(ctx, path)
	if err != nil {
		return nil, err
	}
	options := fmt.Sprintf("TYPE duckdb, READ_ONLY %t", !write)
	if _, err := os.Stat(path); err != nil {
		options += ", " + storageVersion
	}
	_, err = db.Exec(ctx, fmt.Sprintf("ATTACH %s AS %s (%s); USE %[2]s", Quote(path), catalog, options))
	if err == nil {
		return db, nil
	}
	if _, known := errors.AsType[explained](err); !known && ctx.Err() == nil {
		err = explained{err, "cannot open it, and left it as it is: check the path, or " + whenDamaged}
	}
	return nil, errors.Join(err, db.Close())
}

// Quote writes text as SQL, for the places that take no parameter.
func Quote(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// Close closes the file and lets the next process in.
func (db *DB) Close() error {
	_ = db.checkpoint(context.Background()) // on a full disk, the next writer does it
	err := db.disconnect()
	if db.copyDir != "" {
		err = errors.Join(err, os.RemoveAll(db.copyDir))
	}
	return err
}

func (db *DB) disconnect() error {
	err := errors.Join(db.Conn.Close(), db.pool.Close())
	if db.file != nil {
		err = errors.Join(err, restoreTornBlocks(db.file)) // after a checkpoint that failed, so that readers need no writer
	}
	return errors.Join(err, db.unlock())
}

func (db *DB) unlock() (err error) {
	if db.file != nil {
		err, db.file = db.file.Close(), nil
	}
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
		return Explain(err)
	}
	_, err := db.Exec(ctx, "COMMIT")
	return err
}

// Beside lends work a second connection to the file, under this one's lock.
func (db *DB) Beside(ctx context.Context, work func(*DB) error) error {
	conn, err := db.pool.Conn(ctx)
	if err != nil {
		return err
	}
	second := &DB{Conn: conn, pool: db.pool, path: db.path}
	if _, err = second.Exec(ctx, "USE "+catalog); err == nil {
		err = work(second)
	}
	return errors.Join(err, conn.Close())
}

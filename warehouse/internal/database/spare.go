package database

import (
	"context"
	"database/sql"
	"sync"
	"time"
)

// Starting DuckDB takes ten times as long as attaching a file to it, and a sync
// opens the file between all its requests. So an engine is kept for a moment.
const keptFor = time.Second

var spares sync.Map // of *sql.DB, by the path that it last had attached

// park lets go of the file but not of the engine, and reports whether it could.
func (db *DB) park(ctx context.Context) bool {
	if db.checkpoint(context.WithoutCancel(ctx)) != nil {
		return false
	}
	if _, err := db.ExecContext(ctx, "USE memory; DETACH "+catalog); err != nil {
		return false
	}
	db.pool.SetMaxIdleConns(0) // temporary tables end with their connection
	_ = db.Conn.Close()
	if _, taken := spares.LoadOrStore(db.path, db.pool); taken {
		_ = db.pool.Close()
	}
	time.AfterFunc(keptFor, func() {
		if spares.CompareAndDelete(db.path, db.pool) {
			_ = db.pool.Close()
		}
	})
	return true
}

// engineFor returns a database with nothing attached, which spills beside the path.
func engineFor(ctx context.Context, path string) (*DB, error) {
	if spare, ok := spares.LoadAndDelete(path); ok {
		pool := spare.(*sql.DB)
		if conn, err := pool.Conn(ctx); err == nil {
			return &DB{Conn: conn, pool: pool, path: path}, nil
		}
		_ = pool.Close()
	}
	db, err := Empty(ctx)
	if err != nil {
		return nil, err
	}
	db.path = path
	if _, err := db.Exec(ctx, noOwnCheckpoints+"; SET temp_directory = "+Quote(path+".tmp")); err != nil {
		_ = db.Close()
		return nil, err
	}
	return db, nil
}

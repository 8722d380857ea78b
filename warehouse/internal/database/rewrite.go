package database

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"gatehouse/internal/durable"
)

// Shrink replaces the file by a copy without the room that deleted rows leave,
// which DuckDB reuses but does not give back. The DB is of no use afterwards, but to close.
func (db *DB) Shrink(ctx context.Context) error {
	temporary := db.path + ".new"
	info, err := os.Stat(db.path)
	if err == nil {
		err = removeAll(temporary, temporary+".wal")
	}
	if err == nil {
		err = db.checkpoint(ctx) // or its log would be replayed on the copy
	}
	if err == nil {
		_, err = db.Exec(ctx, "ATTACH "+Quote(temporary)+" AS smaller (TYPE duckdb, "+storageVersion+
			"); COPY FROM DATABASE "+catalog+" TO smaller; CHECKPOINT smaller; DETACH smaller; USE memory; DETACH "+catalog)
	}
	if err == nil {
		err = os.Chmod(temporary, info.Mode())
	}
	if err != nil {
		return errors.Join(err, removeAll(temporary, temporary+".wal"))
	}
	return durable.Rename(temporary, db.path)
}

// Snapshot copies the file to where a long query is in nobody's way.
func Snapshot(ctx context.Context, path, to string) error {
	path, err := prepare(path, false)
	if err != nil {
		return err
	}
	lock, err := takeTurn(ctx, path, false)
	if err != nil {
		return err
	}
	defer lock.Close()
	for _, suffix := range []string{".wal", journalSuffix} {
		if err := durable.Copy(path+suffix, to+".new", to+suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return durable.Copy(path, to+".new", to)
}

func removeAll(files ...string) error {
	for _, file := range files {
		if err := os.Remove(file); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

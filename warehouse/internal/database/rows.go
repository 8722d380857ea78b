package database

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"maps"
	"slices"

	"github.com/duckdb/duckdb-go/v2"
)

// Each calls scan for every row of a query.
func (db *DB) Each(ctx context.Context, scan func(*sql.Rows) error, query string, args ...any) error {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return Explain(err)
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return Explain(rows.Err())
}

// Texts returns the one column of a query.
func (db *DB) Texts(ctx context.Context, query string, args ...any) (texts []string, err error) {
	err = db.Each(ctx, func(rows *sql.Rows) error {
		texts = append(texts, "")
		return rows.Scan(&texts[len(texts)-1])
	}, query, args...)
	return texts, err
}

// Exec runs statements, and returns how many rows the last one wrote or deleted.
func (db *DB) Exec(ctx context.Context, query string, args ...any) (rows int, err error) {
	done, err := db.ExecContext(ctx, query, args...)
	if err != nil {
		return 0, Explain(err)
	}
	affected, err := done.RowsAffected()
	return int(affected), err
}

// Adder adds one row to a table. After a failure it does nothing, and Append
// returns the error.
type Adder func(values ...driver.Value)

// Append bulk-loads the rows that fill adds to a table of the storage schema.
func (db *DB) Append(table string, fill func(add Adder)) error {
	return db.append(fill, func(conn driver.Conn) (*duckdb.Appender, error) {
		return duckdb.NewAppender(conn, catalog, "storage", table)
	})
}

// Column is one of the columns that AppendThrough takes.
type Column struct {
	name string
	kind duckdb.Type
}

// Integer is a column of 32-bit integers.
func Integer(name string) Column { return Column{name, duckdb.TYPE_INTEGER} }

// Double is a column of 64-bit floats.
func Double(name string) Column { return Column{name, duckdb.TYPE_DOUBLE} }

// AppendThrough is Append for what a query makes of the rows, which it finds in "appended_data".
func (db *DB) AppendThrough(table, query string, columns []Column, fill func(add Adder)) error {
	return db.append(fill, func(conn driver.Conn) (_ *duckdb.Appender, err error) {
		names, types := make([]string, len(columns)), make([]duckdb.TypeInfo, len(columns))
		for i, column := range columns {
			names[i] = column.name
			if types[i], err = duckdb.NewTypeInfo(column.kind); err != nil {
				return nil, err
			}
		}
		return duckdb.NewQueryAppender(conn, "INSERT INTO storage."+table+" "+query, "", types, names)
	})
}

func (db *DB) append(fill func(add Adder), start func(driver.Conn) (*duckdb.Appender, error)) error {
	return db.Raw(func(conn any) error {
		var appender *duckdb.Appender
		var err error
		fill(func(values ...driver.Value) {
			if appender == nil && err == nil {
				appender, err = start(conn.(driver.Conn))
			}
			if err == nil {
				err = appender.AppendRow(values...)
			}
		})
		if appender != nil {
			err = errors.Join(err, appender.Close())
		}
		return err
	})
}

// NullIfZero stores an empty text, a zero number or a zero time as NULL.
func NullIfZero[T comparable](value T) driver.Value {
	if value == *new(T) {
		return nil
	}
	return value
}

// ToMap sorts the keys, because DuckDB compares and groups maps entry by entry.
func ToMap(values map[string]string) duckdb.OrderedMap {
	var ordered duckdb.OrderedMap
	for _, key := range slices.Sorted(maps.Keys(values)) {
		ordered.Set(key, values[key])
	}
	return ordered
}

// FromMap is the reverse of ToMap. An empty map becomes nil.
func FromMap(ordered duckdb.OrderedMap) map[string]string {
	if ordered.Len() == 0 {
		return nil
	}
	values, plain := ordered.Values(), make(map[string]string, ordered.Len())
	for i, key := range ordered.Keys() {
		plain[key.(string)] = values[i].(string)
	}
	return plain
}

// FromList converts a scanned list. An empty one becomes nil.
func FromList[T any](list []any) []T {
	if len(list) == 0 {
		return nil
	}
	typed := make([]T, len(list))
	for i, item := range list {
		typed[i] = item.(T)
	}
	return typed
}

// AddVerdicts adds, in the caller's transaction, the verdicts that are new among
// the rows of a query. Its columns are id, time, job, and verdict as JSON text.
func (db *DB) AddVerdicts(ctx context.Context, query string, args ...any) (added int, err error) {
	_, err = db.Exec(ctx, `CREATE OR REPLACE TEMP TABLE given AS
		SELECT (SELECT coalesce(max(key), 0) FROM storage.verdicts) + row_number() OVER (ORDER BY time, id) AS key, *
		FROM (SELECT DISTINCT ON (id) * FROM (`+query+`) WHERE id NOT IN (SELECT id FROM storage.verdicts))`, args...)
	if err != nil {
		return 0, err
	}
	return db.Exec(ctx, `INSERT INTO storage.verdict_pieces SELECT key, generate_subscripts(pieces, 1), unnest(pieces)
			FROM (SELECT key, regexp_extract_all(verdict, '(?s).{1,256}') AS pieces FROM given);
		INSERT INTO storage.verdicts SELECT key, id, time, job, f[1], f[2], f[3], f[4]::BIGINT, f[5], f[6], f[7]::JSON::VARCHAR[], false
			FROM (SELECT *, verdict ->> ['$.testbeds[0]', '$.commit', '$.branch', '$.pull_request', '$.outcome', '$.severity', '$.runs'] AS f FROM given)`)
}

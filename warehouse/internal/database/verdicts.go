package database

import "context"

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

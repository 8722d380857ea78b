package fleet

import (
	"context"
	"database/sql"
	"fmt"
	"slices"

	"gatehouse/warehouse/internal/batch"
	"gatehouse/warehouse/internal/database"
)

const batchesAtOnce = 64

// Wanted picks runs that the store has.
type Wanted struct {
	IDs      []string // nil for all on Testbeds
	Testbeds []string // escaped
	Raw      bool     // samples, curves and telemetry too
}

// Located is a batch, and the runs that are to be taken from it.
type Located struct {
	batch.Name
	ids []string
}

// Locate finds a batch for each wanted run that the warehouse lacks in whole or
// in part, but for the batches with these hashes. For raw values it finds every
// copy, since only one may have them.
func Locate(ctx context.Context, db *database.DB, w Wanted, avoided []string) (found []Located, err error) {
	column, picked := "s.id", w.IDs
	if w.IDs == nil {
		column, picked = "folder", w.Testbeds
	}
	err = db.Each(ctx, func(rows *sql.Rows) error {
		at := Located{Name: batch.Name{Table: batch.Runs}}
		var ids []any
		err := rows.Scan(&at.Testbed, &at.Day, &at.Hash, &ids)
		at.ids = database.FromList[string](ids)
		found = append(found, at)
		return err
	}, `SELECT folder, day, hash, list(id) FROM (
			SELECT folder, day, hash, s.id FROM storage.store_runs s JOIN storage.store_batches ON hash = batch LEFT JOIN storage.runs r ON r.id = s.id
			WHERE `+column+` IN (SELECT unnest(?::VARCHAR[])) AND hash NOT IN (SELECT unnest(?::VARCHAR[]))
				AND (r.id IS NULL AND s.id NOT IN (FROM storage.pruned) OR ? AND r.digest = s.digest AND r.key IN (SELECT run FROM storage.unfetched))
			WINDOW copies AS (PARTITION BY s.id ORDER BY s.loaded_at, s.digest, day DESC, hash)
			QUALIFY row_number() OVER copies = 1 OR ? AND s.digest = first_value(s.digest) OVER copies)
		GROUP BY ALL ORDER BY day, hash`, append([]string{}, picked...), append([]string{}, avoided...), w.Raw, w.Raw)
	return found, err
}

// Fetch adds the wanted runs to the warehouse, and returns how many were new.
func (l *Link) Fetch(ctx context.Context, w Wanted) (added int, err error) {
	tables := batch.Summaries
	if w.Raw {
		tables = slices.Concat(tables, batch.Raw)
	}
	var damaged []string // another copy of their runs may serve
	for range mostRounds {
		var found []Located
		err := database.With(ctx, l.Path, false, func(db *database.DB) (err error) {
			found, err = Locate(ctx, db, w, damaged)
			return err
		})
		if err != nil || len(found) == 0 {
			return added, err
		}
		moved := map[string]string{}    // the first day with a batch that is gone, by testbed
		incomplete := map[string]bool{} // the batches that may have had more to give
		for some := range slices.Chunk(found, batchesAtOnce) {
			err := database.Scratch(ctx, l.Path, func(dir string) error {
				all, n, err := l.fetch(ctx, some, tables, dir)
				for _, f := range all {
					if _, earlier := moved[f.Testbed]; f.gone && !earlier {
						moved[f.Testbed] = f.Day
					} else if f.damage != nil || f.rawLost != nil {
						damaged = append(damaged, f.Hash)
					}
					incomplete[f.Hash] = !f.usable() || f.rawLost != nil
				}
				added += n
				return err
			})
			if err != nil {
				return added, err
			}
		}
		if w.Raw {
			if err := l.giveUpRaw(ctx, found, incomplete); err != nil {
				return added, err
			}
		}
		// What replaced a batch has its day or a later one.
		for testbed, day := range moved {
			if _, err := l.readNewHeads(ctx, batch.Runs, testbed, day); err != nil {
				return added, err
			}
		}
	}
	return added, l.unavailable(errKeepsChanging)
}

func (l *Link) fetch(ctx context.Context, found []Located, tables []string, dir string) (all []*fetched, added int, err error) {
	var names []batch.Name
	var ids []string
	for _, at := range found {
		names, ids = append(names, at.Name), append(ids, at.ids...)
	}
	if all, err = l.download(ctx, names, tables, dir); err != nil {
		return nil, 0, err
	}
	good := l.loadable(all)
	err = database.With(ctx, l.Path, true, func(db *database.DB) error {
		loaded, err := batch.Load(ctx, db, good, ids)
		added = loaded.Added
		return err
	})
	return all, added, err
}

// giveUpRaw stops waiting for the raw parts that no copy of a run has.
func (l *Link) giveUpRaw(ctx context.Context, found []Located, incomplete map[string]bool) error {
	ids := map[bool][]string{false: {}, true: {}}
	for _, at := range found {
		ids[incomplete[at.Hash]] = append(ids[incomplete[at.Hash]], at.ids...)
	}
	return database.With(ctx, l.Path, true, func(db *database.DB) error {
		_, err := db.Exec(ctx, `DELETE FROM storage.unfetched WHERE run IN (SELECT key FROM storage.runs
			WHERE id IN (SELECT unnest(?::VARCHAR[]) EXCEPT SELECT unnest(?::VARCHAR[])))`, ids[false], ids[true])
		return err
	})
}

// Download fetches everything on these testbeds, or with none on all.
func (l *Link) Download(ctx context.Context, testbeds []string) (Tally, error) {
	found, err := l.Refresh(ctx, testbeds)
	if err != nil {
		return found.Added, err
	}
	if found.Added[batch.Runs], err = l.Fetch(ctx, Wanted{Testbeds: found.Testbeds, Raw: true}); err != nil {
		return found.Added, err
	}
	if _, found.Added[batch.Verdicts], err = l.readAllNewHeads(ctx, batch.Verdicts, testbeds); err != nil {
		return found.Added, err
	}
	return found.Added, database.With(ctx, l.Path, false, func(db *database.DB) error {
		ids, err := db.Texts(ctx, "SELECT DISTINCT id FROM storage.runs r JOIN storage.store_runs s USING (id) WHERE r.digest <> s.digest ORDER BY id")
		if len(ids) > 0 {
			l.Warn(fmt.Errorf("the store has other runs under %d of the ids that are here, such as %q, and each runner keeps the one that it saw first: give every run its own id", len(ids), ids[0]))
		}
		return err
	})
}

package fleet

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"gatehouse/warehouse/internal/batch"
	"gatehouse/warehouse/internal/database"
)

// Export writes all of the warehouse to the store, and keeps no note of that.
func (l *Link) Export(ctx context.Context, scratch string) (Tally, error) {
	written := Tally{}
	return written, database.With(ctx, l.Path, false, func(db *database.DB) error {
		plans, err := allPlans(ctx, db, nil)
		for _, plan := range plans {
			b, err := batch.Write(ctx, db, plan, scratch)
			if err == nil {
				err = l.publish(ctx, b)
			}
			if err != nil {
				return err
			}
			b.Remove()
			written[plan.Table] += len(plan.IDs)
		}
		return err
	})
}

// Import adds all that is in the store to the warehouse, or on any fault nothing.
// It stops at the first run whose id is taken, and returns that id.
func (l *Link) Import(ctx context.Context) (added Tally, taken string, err error) {
	if r, err := l.look(ctx); err != nil || r.newer != "" {
		return nil, "", errors.Join(err, l.readable(r))
	}
	dir, err := os.MkdirTemp("", "gatehouse-import-")
	if err != nil {
		return nil, "", err
	}
	defer os.RemoveAll(dir)
	added = Tally{}
	tables := slices.Concat(batch.Summaries, batch.Raw)
	err = database.With(ctx, l.Path, true, func(db *database.DB) error {
		for _, table := range heads {
			listed, err := l.Store.List(ctx, batch.Version+table+"/", "")
			if err != nil {
				return l.unavailable(err)
			}
			for names := range slices.Chunk(namesOf(listed), batchesAtOnce) {
				all, err := l.download(ctx, names, tables, dir)
				if err == nil {
					err = allWhole(all)
				}
				if err != nil {
					return err
				}
				loaded, err := batch.Load(ctx, db, l.sift(all), nil, tables)
				if remove(all); err != nil {
					return err
				}
				if added[table] += loaded.Added; len(loaded.Conflicts) > 0 {
					taken = loaded.Conflicts[0].Run
					return errors.New("an id is taken")
				}
			}
		}
		return nil
	})
	return added, taken, err
}

func allWhole(all []*fetched) error {
	for _, f := range all {
		fault := errors.Join(f.damage, f.rawLost)
		for _, table := range slices.Sorted(maps.Keys(f.Parts)) {
			if fault == nil && !slices.Contains(f.Here, table) {
				fault = fmt.Errorf("%s is missing", f.Key(table))
			}
		}
		switch {
		case f.Newer():
			return fmt.Errorf("a newer gatehouse wrote %s: upgrade gatehouse", f.Head())
		case f.gone:
			return fmt.Errorf("%s went while it was being read: try again", f.Head())
		case fault != nil:
			return fmt.Errorf("%w: copy the export again, or take what is whole with `gatehouse sync --store FOLDER`", fault)
		}
	}
	return nil
}

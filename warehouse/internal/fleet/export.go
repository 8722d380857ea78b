package fleet

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gatehouse/warehouse/internal/batch"
	"gatehouse/warehouse/internal/database"
)

// Index lists an export's heads, without which a lost one would go unnoticed.
const Index = batch.Version + "_export.txt"

// Restored counts, in Import's Tally, the runs that got their raw values back.
const Restored = "restored"

// Export writes all of the warehouse to the store, and keeps no note of that.
func (l *Link) Export(ctx context.Context, scratch string) (Tally, error) {
	written := Tally{}
	var index strings.Builder
	err := database.With(ctx, l.Path, false, func(db *database.DB) error {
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
			fmt.Fprintln(&index, b.Head())
		}
		return err
	})
	file := filepath.Join(scratch, "index")
	if err == nil {
		err = os.WriteFile(file, []byte(index.String()), 0o666)
	}
	if err == nil {
		err = l.unavailable(l.Store.Put(ctx, Index, file))
	}
	return written, err
}

const mendExport = "copy the export again, or take what is whole with `gatehouse sync --fetch-only --store FOLDER`"

// checkIndex is for a folder that has not become a store, whose files compaction would replace.
func (l *Link) checkIndex(ctx context.Context, dir string) error {
	file := filepath.Join(dir, "index")
	if err := l.Store.Get(ctx, Index, file); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s is missing: %s", Index, mendExport)
	} else if err != nil {
		return l.unavailable(err)
	}
	index, err := os.ReadFile(file)
	listed, listErr := l.Store.List(ctx, batch.Version, "")
	if err = errors.Join(err, l.unavailable(listErr)); err != nil {
		return err
	}
	there := map[string]bool{}
	for _, object := range listed {
		there[object.Key] = true
	}
	for key := range strings.FieldsSeq(string(index)) {
		if !there[key] {
			return fmt.Errorf("%.400s is missing: %s", key, mendExport)
		}
	}
	return nil
}

// Import adds all that is in the store to the warehouse, or on any fault nothing.
// It stops at the first run whose id is taken, and returns that id.
func (l *Link) Import(ctx context.Context) (added Tally, taken string, err error) {
	r, err := l.readRoot(ctx)
	if err != nil || r.newer != "" {
		return nil, "", errors.Join(err, l.readable(r))
	}
	dir, err := os.MkdirTemp("", "gatehouse-import-")
	if err != nil {
		return nil, "", err
	}
	defer os.RemoveAll(dir)
	if len(r.markers) == 0 {
		if err := l.checkIndex(ctx, dir); err != nil {
			return nil, "", err
		}
	}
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
				good := l.loadable(all)
				if err := l.checkOneProject(good); err != nil {
					return err
				}
				loaded, err := batch.Load(ctx, db, good, nil)
				remove(all)
				if err != nil {
					return err
				}
				added[Restored] += loaded.Restored
				added[table] += loaded.Added
				if len(loaded.Conflicts) > 0 {
					taken = loaded.Conflicts[0].Run
					return errors.New("an id is taken")
				}
			}
		}
		return nil
	})
	return added, taken, err
}

// checkOneProject keeps the import of a shared store from mixing its projects' benchmarks.
func (l *Link) checkOneProject(batches []*batch.Local) error {
	for _, b := range batches {
		l.meet(b.Project)
	}
	if mixed := l.MixedProjects(); mixed != nil {
		return fmt.Errorf("it holds several projects, such as %s: take this one's with `gatehouse sync --fetch-only --store FOLDER`", strings.Join(mixed, " and "))
	}
	return nil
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
			return fmt.Errorf("%w: %s", fault, mendExport)
		}
	}
	return nil
}

package fleet

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gatehouse/warehouse/internal/batch"
	"gatehouse/warehouse/internal/database"
	"gatehouse/warehouse/internal/objects"
)

const leftoverAge = 4 * longestUpload

// Compacted counts the files that compaction wrote and deleted.
type Compacted struct{ Written, Deleted int }

type compactor struct {
	*Link
	Compacted
	now time.Time
	dir string

	deletions  []*batch.Local // the batches of decisions that hold any
	scrubSince time.Time
}

// Compact merges small batches, and deletes what killed uploads and deletions have left. It
// deletes a batch only after a new one with all its rows is committed, so it
// can run beside writers, readers and another compaction. It uses no warehouse.
func (l *Link) Compact(ctx context.Context) (Compacted, error) {
	return l.withCompactor(ctx, func(c *compactor) error {
		for _, table := range heads {
			testbeds, err := l.testbedsOf(ctx, table)
			if table == batch.Runs && err == nil {
				var withParts []string // a first upload may have died before its head
				withParts, err = l.testbedsOf(ctx, batch.Summaries[0])
				testbeds = slices.Compact(slices.Sorted(slices.Values(append(testbeds, withParts...))))
			}
			for _, testbed := range testbeds {
				if err == nil {
					err = c.compactFolder(ctx, table, testbed)
				}
			}
			if err != nil {
				return err
			}
		}
		return c.scrub(ctx, c.scrubSince)
	})
}

func (l *Link) withCompactor(ctx context.Context, work func(*compactor) error) (Compacted, error) {
	c := compactor{Link: l}
	r, err := l.readRoot(ctx)
	if err = errors.Join(err, l.readable(r)); err != nil {
		return c.Compacted, err
	}
	if c.now, err = l.Store.Now(ctx); err != nil {
		return c.Compacted, l.unavailable(err)
	}
	if c.dir, err = os.MkdirTemp("", "gatehouse-compact-"); err != nil {
		return c.Compacted, err
	}
	defer os.RemoveAll(c.dir)
	if err = os.Mkdir(c.decisionsDir(), 0o777); err == nil {
		c.scrubSince, err = c.readDeletions(ctx)
	}
	if err == nil {
		err = work(&c)
	}
	return c.Compacted, err
}

func (c *compactor) compactFolder(ctx context.Context, table, testbed string) error {
	batches, err := c.listBatches(ctx, table, testbed)
	if err != nil {
		return err
	}
	for _, period := range smallByPeriod(batches, c.now) {
		bins, err := c.bins(ctx, period)
		for _, bin := range bins {
			if err == nil {
				_, err = c.merge(ctx, bin, false)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// listBatches lists a folder's batches by day, and deletes the old files that belong to none.
func (c *compactor) listBatches(ctx context.Context, table, testbed string) (batches []sized, err error) {
	tables := []string{table}
	if table == batch.Runs {
		tables = slices.Concat(tables, batch.Summaries, batch.Raw)
	}
	index := map[string]int{}
	for _, listing := range tables {
		listed, err := c.Store.List(ctx, batch.Folder(listing, testbed), "")
		if err != nil {
			return nil, c.unavailable(err)
		}
		for _, object := range listed {
			name, ours := batch.Parse(object.Key)
			if ours && listing == table {
				index[name.Hash], batches = len(batches), append(batches, sized{Name: name})
			}
			if i, whole := index[name.Hash]; whole {
				batches[i].all += object.Size
				if !slices.Contains(batch.Raw, listing) {
					batches[i].summaries += object.Size
				}
			} else if (ours || strings.HasSuffix(object.Key, objects.Unfinished)) && c.now.Sub(object.Modified) > leftoverAge {
				if err := c.deleteLeftover(ctx, object.Key, name, table); err != nil {
					return nil, err
				}
			}
		}
	}
	slices.SortStableFunc(batches, func(a, b sized) int { return strings.Compare(a.Day, b.Day) })
	return batches, nil
}

// deleteLeftover asks for a part's head by name first, since nothing may be lost to a listing's mistake.
func (c *compactor) deleteLeftover(ctx context.Context, key string, name batch.Name, table string) error {
	if name.Hash != "" {
		name.Table = table
		if missing, _, err := c.get(ctx, &batch.Local{Name: name, Dir: c.dir}, table); !missing {
			return err
		}
	}
	return c.delete(ctx, key)
}

func (c *compactor) delete(ctx context.Context, key string) error {
	if err := c.Store.Delete(ctx, key); err != nil {
		return c.unavailable(err)
	}
	c.Deleted++
	return nil
}

// bins reads the heads of some batches, and groups those that can be merged.
func (c *compactor) bins(ctx context.Context, batches []sized) (bins [][]batch.Name, err error) {
	var names []batch.Name
	for _, b := range batches {
		names = append(names, b.Name)
	}
	all, err := c.download(ctx, names, nil, c.dir)
	if err != nil {
		return nil, err
	}
	defer remove(all)
	c.loadable(all)
	var readable []sized
	for i, b := range batches {
		if f := all[i]; f.usable() && !f.Newer() {
			b.kind = kind{f.Project, f.Mainline}
			readable = append(readable, b)
		}
	}
	return pack(readable), nil
}

// errMerged rolls a merge's warehouse back, which spares it a checkpoint.
var errMerged = errors.New("the batches are merged")

// merge passes batches through a warehouse of their own, which drops the doubles and what has been deleted.
// Unless it is to scrub them, it replaces them only by fewer.
func (c *compactor) merge(ctx context.Context, names []batch.Name, scrub bool) (replaced bool, err error) {
	dir := filepath.Join(c.dir, "merge")
	if err := os.Mkdir(dir, 0o777); err != nil {
		return false, err
	}
	defer os.RemoveAll(dir)
	tables := slices.Concat(batch.Summaries, batch.Raw)
	all, err := c.download(ctx, names, tables, dir)
	if err != nil {
		return false, err
	}
	for _, f := range all {
		f.damage, f.rawLost = errors.Join(f.damage, f.rawLost), nil // left for someone to restore
	}
	old := c.loadable(all)
	if len(old) == 0 {
		return false, nil
	}
	var merged []*batch.Local
	project, conditions := old[0].Project, map[string]string{}
	err = database.With(ctx, filepath.Join(dir, "merge.duckdb"), true, func(db *database.DB) error {
		if old[0].Table != batch.Decisions {
			conditions[batch.Decisions] = "false"
			if err := c.loadDeletions(ctx, db, project); err != nil {
				return err
			}
		}
		loaded, err := batch.Load(ctx, db, old, nil)
		for _, conflict := range loaded.Conflicts {
			c.Warn(fmt.Errorf("the store has different runs with the id %q, and keeps both: give every run its own id", conflict.Run))
			old = slices.DeleteFunc(old, func(b *batch.Local) bool { return b.Hash == conflict.Hash })
		}
		if err != nil || len(old) < 2 && !scrub {
			return err
		}
		plans, err := allPlans(ctx, db, conditions)
		if err != nil || len(plans) >= len(old) && !scrub {
			return err
		}
		for _, plan := range plans {
			plan.Project = project
			b, err := batch.Write(ctx, db, plan, dir)
			if err != nil {
				return err
			}
			// A runner that has not seen one of the old batches lists from its day or before.
			b.Day, merged = old[len(old)-1].Day, append(merged, b)
		}
		return errMerged
	})
	if !errors.Is(err, errMerged) {
		return false, err
	}
	return true, c.replace(ctx, old, merged)
}

func (c *compactor) replace(ctx context.Context, old, merged []*batch.Local) error {
	for _, b := range merged {
		if err := c.publish(ctx, b); err != nil {
			return err
		}
		c.Written += 1 + len(b.Here)
	}
	for _, b := range old {
		for _, table := range append([]string{b.Table}, b.Here...) {
			if err := c.delete(ctx, b.Key(table)); err != nil {
				return err
			}
		}
	}
	return nil
}

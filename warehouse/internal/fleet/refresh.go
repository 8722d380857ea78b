package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"gatehouse/warehouse/internal/batch"
	"gatehouse/warehouse/internal/database"
)

const (
	// mostRounds bounds how often a reader goes after files that compaction has moved.
	mostRounds  = 6
	headsAtOnce = 256
	// Files that are copied or restored into a store come under older days, so a folder is listed whole at first and after this long.
	wholeEvery = 10 * time.Minute
)

var errKeepsChanging = errors.New("its files keep being replaced: run one compaction at a time")

// Refreshed says what Refresh found.
type Refreshed struct {
	Testbeds []string // escaped
	Added    Tally    // of decisions
}

// Refresh takes in the store's decisions, and learns which runs it has on these
// testbeds, or with none on all. It fetches no results.
func (l *Link) Refresh(ctx context.Context, testbeds []string) (found Refreshed, err error) {
	r, err := l.connect(ctx, toRead)
	if err == nil {
		err = l.readable(r)
	}
	if err == nil && !r.started() {
		err = l.unavailable(ErrNotStarted)
	}
	found.Added = Tally{}
	if err != nil {
		return found, err
	}
	if found.Added[batch.Decisions], err = l.readDecisions(ctx); err != nil {
		return found, err
	}
	found.Testbeds, _, err = l.readAllNewHeads(ctx, batch.Runs, testbeds)
	return found, err
}

// readDecisions also erases the runs that they delete.
func (l *Link) readDecisions(ctx context.Context) (added int, err error) {
	if added, err = l.readNewHeads(ctx, batch.Decisions, batch.Everywhere, ""); err == nil {
		_, err = batch.Erase(ctx, l.Path)
	}
	return added, err
}

func (l *Link) readAllNewHeads(ctx context.Context, table string, testbeds []string) (escaped []string, added int, err error) {
	for _, testbed := range testbeds {
		escaped = append(escaped, batch.Escape(testbed))
	}
	if len(testbeds) == 0 {
		escaped, err = l.testbedsOf(ctx, table)
	}
	for _, testbed := range escaped {
		if err == nil {
			var n int
			n, err = l.readNewHeads(ctx, table, testbed, "")
			added += n
		}
	}
	return escaped, added, err
}

// readNewHeads reads the heads that are new in one folder. Between whole listings, it lists from the day
// before the newest that it has seen there, or from backTo if that is earlier.
func (l *Link) readNewHeads(ctx context.Context, table, testbed, backTo string) (added int, err error) {
	return headReader{Link: l, table: table, testbed: testbed}.readNewHeads(ctx, backTo)
}

// FetchVerdicts takes in those given since a time. Older ones are left to a later Download.
func (l *Link) FetchVerdicts(ctx context.Context, since time.Time) error {
	testbeds, err := l.testbedsOf(ctx, batch.Verdicts)
	for _, testbed := range testbeds {
		if err == nil {
			_, err = headReader{Link: l, table: batch.Verdicts, testbed: testbed, notBefore: dayBefore(batch.Day(since))}.readNewHeads(ctx, "")
		}
	}
	return err
}

func (f headReader) readNewHeads(ctx context.Context, backTo string) (added int, err error) {
	for range mostRounds {
		err = database.Scratch(ctx, f.Path, func(dir string) error {
			f.dir, f.missed = dir, false
			return f.round(ctx, backTo)
		})
		if err != nil || !f.missed {
			return f.added, err
		}
	}
	return f.added, f.unavailable(errKeepsChanging)
}

type headReader struct {
	*Link
	table, testbed, dir string
	notBefore           string // a day; such a listing is not one to go on from

	added  int
	missed bool // a head went between the listing and the download
}

// listing is how far a folder has been read.
type listing struct {
	whole  time.Time // when all of it last was
	newest string    // the latest day with a file
}

func (f *headReader) round(ctx context.Context, backTo string) error {
	folder, from := batch.Folder(f.table, f.testbed), ""
	last := f.listings[folder]
	if time.Since(last.whole) > wholeEvery {
		last.whole = time.Now()
	} else if last.newest != "" {
		from = min(dayBefore(last.newest), cmp.Or(backTo, last.newest))
	}
	from = max(from, f.notBefore)
	var known, gone []string
	err := database.With(ctx, f.Path, false, func(db *database.DB) (err error) {
		known, err = db.Texts(ctx, "SELECT hash FROM storage.store_batches WHERE head = ? AND folder = ? AND day >= ?", f.table, f.testbed, from)
		return err
	})
	if err != nil {
		return err
	}
	listed, err := f.listTwice(ctx, from)
	if err != nil {
		return err
	}
	for _, name := range listed {
		// A file dated in the future must not hide those that come before its day.
		last.newest = max(last.newest, min(name.Day, batch.Day(time.Now())))
	}
	for _, hash := range known {
		if _, there := listed[hash]; !there {
			gone = append(gone, hash)
		}
		delete(listed, hash)
	}
	for names := range slices.Chunk(slices.Collect(maps.Values(listed)), headsAtOnce) {
		if err := f.read(ctx, names); err != nil {
			return err
		}
	}
	if f.missed || f.notBefore != "" {
		return nil
	}
	if len(gone) > 0 {
		err = database.With(ctx, f.Path, true, func(db *database.DB) error { return forgetBatches(ctx, db, gone) })
	}
	if f.listings == nil {
		f.listings = map[string]listing{}
	}
	if err == nil {
		f.listings[folder] = last
	}
	return err
}

// listTwice allows for a listing that is not of one moment: it can pass the
// place of a merged file too early, and reach those that it replaces too late.
func (f *headReader) listTwice(ctx context.Context, from string) (map[string]batch.Name, error) {
	byHash, after := map[string]batch.Name{}, ""
	if from != "" {
		// SeaweedFS takes a start that is a folder's own name for the end of that folder.
		after = "day=" + dayBefore(from) + "z"
	}
	for range 2 {
		listed, err := f.Store.List(ctx, batch.Folder(f.table, f.testbed), after)
		if err != nil {
			return nil, f.unavailable(err)
		}
		for _, name := range namesOf(listed) {
			byHash[name.Hash] = name
		}
	}
	return byHash, nil
}

func (f *headReader) read(ctx context.Context, names []batch.Name) error {
	all, err := f.download(ctx, names, nil, f.dir)
	if err != nil {
		return err
	}
	defer remove(all)
	f.missed = f.missed || slices.ContainsFunc(all, func(b *fetched) bool { return b.gone })
	if i := slices.IndexFunc(all, func(b *fetched) bool { return b.damage != nil }); i >= 0 && f.table == batch.Decisions {
		// A lost pin or undo would loosen the gate. The listing is not recorded, so every later job meets the file too.
		return fmt.Errorf("a decision in the store cannot be read, since %w: restore that file, or delete it and run `gatehouse sync --full` on a machine that has the decision", all[i].damage)
	}
	good := f.loadable(all)
	if len(good) == 0 {
		return nil
	}
	return database.With(ctx, f.Path, true, func(db *database.DB) error {
		added, err := f.recordBatches(ctx, db, good)
		f.added += added
		return err
	})
}

func forgetBatches(ctx context.Context, db *database.DB, hashes []string) error {
	err := batch.Pick(ctx, db, hashes)
	if err == nil {
		_, err = db.Exec(ctx, "DELETE FROM storage.store_runs WHERE batch IN (FROM picked); DELETE FROM storage.store_batches WHERE hash IN (FROM picked)")
	}
	return err
}

// recordBatches records that the store has these batches of one table, and returns how
// many decisions or verdicts were new. Runs are only listed.
func (l *Link) recordBatches(ctx context.Context, db *database.DB, batches []*batch.Local) (added int, err error) {
	table := batches[0].Table
	err = db.Append("store_batches", func(add database.Adder) {
		for _, b := range batches {
			add(b.Table, b.Testbed, b.Day, b.Hash)
		}
	})
	if err != nil {
		return 0, err
	}
	if batches = slices.DeleteFunc(slices.Clone(batches), l.isOfAnother); len(batches) == 0 {
		return 0, nil
	}
	if table == batch.Runs {
		_, err = db.Exec(ctx, `INSERT INTO storage.store_runs SELECT batch, run, digest, suite, commit, branch, stated_time, loaded_at,
			testbed, role, pull_request, job, attempt, host, devices FROM `+batch.Source(batches, table)+" x WHERE NOT "+batch.RunIsDeleted)
		return 0, err
	}
	loaded, err := batch.Load(ctx, db, batches, nil)
	if err == nil {
		_, err = db.Exec(ctx, "UPDATE storage."+table+" SET shared = true WHERE NOT shared AND id IN (SELECT id FROM "+batch.Source(batches, table)+")")
	}
	return loaded.Added, err
}

func remove(all []*fetched) {
	for _, f := range all {
		f.Remove()
	}
}

func dayBefore(day string) string {
	t, _ := time.Parse(time.DateOnly, day)
	return batch.Day(t.AddDate(0, 0, -1))
}

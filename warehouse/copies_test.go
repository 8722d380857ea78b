package warehouse_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gatehouse/internal/testkit/enginetest"
	"gatehouse/warehouse"
	"gatehouse/warehouse/internal/database"
)

var pruneAll = warehouse.Retention{Samples: time.Now().AddDate(100, 0, 0), Telemetry: time.Now().AddDate(100, 0, 0), PullRequests: time.Now().AddDate(100, 0, 0)}

func aSlipInTheAddress(t *testing.T, address string) {
	a, cache := newRunner(t, address), newRunner(t, address)
	a.publish("r1", "r2")
	must(0, cache.Refresh(t.Context()))
	w := must(cache.OpenReadOnly(t.Context()))
	must(w.History(t.Context(), []string{"r1", "r2"}))
	must(0, w.Close())

	// Only main starts a store, and a cache's runs without their raw values stay out of it.
	elsewhere := t.TempDir()
	cache.connect(elsewhere)
	_, err := cache.Upload(t.Context(), warehouse.UploadOptions{MustExist: true})
	expect(t, errors.Is(err, warehouse.ErrStoreUnavailable) && len(must(os.ReadDir(elsewhere))) == 0, true)
	expect(t, must(cache.Upload(t.Context(), warehouse.UploadOptions{})), warehouse.Tally{})
	expect(t, cache.Started(), true)

	// Back at the right store, neither a cache nor an old history goes up again.
	must(0, database.With(t.Context(), a.path, true, func(db *database.DB) error {
		_, err := db.Exec(t.Context(), "UPDATE storage.runs SET loaded_at = loaded_at - INTERVAL 1 DAY")
		return err
	}))
	a.connect(elsewhere)
	a.sync()
	for _, r := range []*runner{a, cache} {
		r.connect(address)
		expect(t, must(r.Upload(t.Context(), warehouse.UploadOptions{})), warehouse.Tally{})
	}
	cache.sync()
	cache.holds("r1 r2")
}

func theFullestCopyServes(t *testing.T, address string) {
	// Each uploads both runs in one batch, and has pruned one of them.
	for _, ids := range [][2]string{{"r1", "r2"}, {"r2", "r1"}} {
		r := newRunner(t, address)
		r.store(fullRun(ids[0], 1))
		must(warehouse.Prune(t.Context(), r.path, pruneAll))
		r.store(fullRun(ids[1], 1))
		expect(t, must(r.Upload(t.Context(), warehouse.UploadOptions{})).Runs, 2)
	}
	for range 2 {
		reader := newRunner(t, address)
		reader.sync()
		reader.holds("r1 r2")
		reader.requests = nil
		reader.sync()
		expect(t, reader.count("get "), 0)
		reader.compact()
		expect(t, len(reader.keys("v1/runs/")), 1)
	}
}

func damagedRawValuesCanBeRestored(t *testing.T, address string) {
	a, b := newRunner(t, address), newRunner(t, address)
	a.publish("r1")
	key, backup := a.keys("v1/samples/")[0], filepath.Join(t.TempDir(), "backup")
	must(0, a.Store.Get(t.Context(), key, backup))
	a.overwrite(key, "rot")
	b.sync()
	expect(t, len(b.warnings), 1)
	must(0, a.Store.Put(t.Context(), key, backup))
	b.sync()
	b.holds("r1")
}

func recentVerdictsAlone(t *testing.T, address string) {
	a, b := newRunner(t, address), newRunner(t, address)
	for _, a.ahead = range []time.Duration{-30 * day, -5 * day, 0} {
		a.write(func(w *warehouse.Warehouse) {
			must(0, w.StoreVerdict(t.Context(), "", map[string]any{"outcome": "pass"}))
		})
		must(a.Upload(t.Context(), warehouse.UploadOptions{}))
	}
	must(0, b.Refresh(t.Context()))
	must(0, b.FetchVerdicts(t.Context(), time.Now().Add(-7*day)))
	expect(t, answer(t, b.path, "SELECT count(*) FROM verdicts"), "[[2]]")
	fetched, _ := b.sync()
	expect(t, fetched, warehouse.Tally{Verdicts: 1})
}

func TestABackupUndoesPruning(t *testing.T) {
	t.Parallel()
	path, folder := filepath.Join(t.TempDir(), "w"), t.TempDir()
	fill(t, path)
	before := everything(t, path)
	must(warehouse.Export(t.Context(), path, folder))
	must(warehouse.Prune(t.Context(), path, pruneAll))
	expect(t, must(warehouse.Import(t.Context(), path, folder)), warehouse.Tally{Runs: 1, Restored: filled.Runs - 1})
	expect(t, everything(t, path), before)
}

func TestAnExportThatLacksAnyFileIsRefused(t *testing.T) {
	enginetest.Slow(t)
	t.Parallel()
	path, folder, away := filepath.Join(t.TempDir(), "w"), t.TempDir(), filepath.Join(t.TempDir(), "away")
	fill(t, path)
	must(warehouse.Export(t.Context(), path, folder))
	restored := stored(t)
	for _, entry := range must(filepath.Glob(folder + "/v1/*")) {
		must(0, os.Rename(entry, away))
		if _, err := warehouse.Import(t.Context(), restored, folder); !strings.Contains(fmt.Sprint(err), "is missing") {
			t.Errorf("without %s: %v", entry, err)
		}
		must(0, os.Rename(away, entry))
	}
	expect(t, must(warehouse.Import(t.Context(), restored, folder)), filled)
}

func TestAnExportThatWasKilledCanBeRepeated(t *testing.T) {
	t.Parallel()
	path, folder := stored(t), t.TempDir()
	must(0, os.MkdirAll(filepath.Join(folder, ".gatehouse-unfinished-X", "v1"), 0o777))
	must(warehouse.Export(t.Context(), path, folder))
	expect(t, fmt.Sprint(must(os.ReadDir(folder))), "[d v1/]")
}

func TestALinkToAMissingDiskIsNoNewWarehouse(t *testing.T) {
	t.Parallel()
	link := filepath.Join(t.TempDir(), "w")
	must(0, os.Symlink(filepath.Join(t.TempDir(), "disk", "w"), link))
	_, writing := warehouse.Open(t.Context(), link)
	_, reading := warehouse.OpenReadOnly(t.Context(), link)
	expect(t, strings.Count(fmt.Sprint(writing, reading), "mount its disk"), 2)
	expect(t, errors.Is(reading, os.ErrNotExist), false)
}

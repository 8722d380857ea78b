package warehouse_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gatehouse/warehouse"
	"gatehouse/warehouse/internal/database"
	"gatehouse/warehouse/result"
)

const leak = "Xq7leakWz"

// storeLeaky stores a run with a text of its own in every table, and a verdict on it.
func (r *runner) storeLeaky(id string) {
	run := fullRun(id, 1)
	run.Environment, run.Results[0].Benchmark, run.Results[1].Message = map[string]string{"found": leak}, leak, leak
	r.store(run)
	r.write(func(w *warehouse.Warehouse) {
		must(0, w.StoreVerdict(r.t.Context(), leak, map[string]any{"testbeds": []string{"rig"}, "runs": []string{id}, "said": leak}))
	})
}

func (r *runner) delete(ids ...string) warehouse.Deleted {
	deleted := must(warehouse.Delete(r.t.Context(), r.path, result.Decision{Runs: ids, Time: time.Now()}))
	must(r.Upload(r.t.Context(), warehouse.UploadOptions{}))
	must(0, r.Scrub(r.t.Context(), deleted.Since))
	return deleted
}

// leaksHere lists the files beside the warehouse that have the bytes.
func (r *runner) leaksHere() (files string) {
	for _, entry := range must(os.ReadDir(filepath.Dir(r.path))) {
		if content, _ := os.ReadFile(filepath.Join(filepath.Dir(r.path), entry.Name())); bytes.Contains(content, []byte(leak)) {
			files += entry.Name() + " "
		}
	}
	return files
}

func (r *runner) leaksInStore() bool {
	db, file := must(database.Empty(r.t.Context())), filepath.Join(r.t.TempDir(), "file")
	defer db.Close()
	for i, key := range r.keys("v1/") {
		name := fmt.Sprint(file, i, ".parquet")
		must(0, r.Store.Get(r.t.Context(), key, name))
		if strings.Contains(fmt.Sprint(must(db.Texts(r.t.Context(), "SELECT x::VARCHAR FROM "+database.Quote(name)+" x"))), leak) {
			return true
		}
	}
	return false
}

func aDeletedRunStaysDeleted(t *testing.T, address string) {
	a, b, late, empty := newRunner(t, address), newRunner(t, address), newRunner(t, address), newRunner(t, address)
	a.publish("kept")
	backup := must(os.ReadFile(a.path))
	a.storeLeaky("bad")
	late.storeLeaky("bad")
	a.sync()
	a.compact()
	b.sync()
	export := t.TempDir()
	must(warehouse.Export(t.Context(), a.path, export))
	must(0, errors.Join(os.WriteFile(a.path+".v1.backup", backup, 0o666), os.WriteFile(a.path+".v2.backup", must(os.ReadFile(a.path)), 0o666)))
	expect(t, fmt.Sprint(a.leaksHere(), b.leaksHere(), a.leaksInStore()), "w.duckdb w.duckdb.v2.backup w.duckdb true")

	deleted := a.delete("bad")
	expect(t, fmt.Sprint(deleted.Verdicts, deleted.Backups), fmt.Sprint(1, []string{a.path + ".v2.backup"}))
	must(late.Upload(t.Context(), warehouse.UploadOptions{}))
	_, _, err := b.Sync(t.Context(), warehouse.SyncOptions{Full: true})
	must(warehouse.Import(t.Context(), a.path, must(export, err)))
	for _, r := range []*runner{a, b, late, empty} {
		r.sync()
		r.holds("kept")
		expect(t, r.leaksHere()+answer(t, r.path, "FROM verdicts"), "[]")
	}
	expect(t, a.leaksInStore(), false)

	// The corrected run takes the same id, and outlasts compaction.
	b.publish("bad")
	b.compact()
	for _, r := range []*runner{a, newRunner(t, address)} {
		r.sync()
		r.holds("bad kept")
	}
}

func aCompactionThatRacesADeletion(t *testing.T, address string) {
	a, b := newRunner(t, address), newRunner(t, address)
	a.publish("kept")
	a.storeLeaky("bad")
	a.sync()
	b.once("put v1/results/", func() error { a.delete("bad"); return nil })
	b.compact()
	expect(t, a.leaksInStore(), true)
	b.sync()
	b.holds("kept")
	b.compact()
	expect(t, a.leaksInStore(), false)
}

func projectsStayApart(t *testing.T, address string) {
	of := func(project warehouse.Project) *runner {
		r := newRunner(t, address)
		r.BelongTo(func() warehouse.Project { return project })
		return r
	}
	first, second := warehouse.Project{Root: "aaa"}, warehouse.Project{Root: "bbb", Remote: "team/b"}
	a, b := of(first), of(second)
	of(warehouse.Project{}).publish("early")
	a.publish("a1", "same")
	b.publish("b1", "b2", "same")
	a.compact()
	b.delete("same")
	a, b = of(first), of(second)
	a.sync()
	a.holds("a1 early same")
	b.sync()
	b.holds("b1 b2 early")
	expect(t, fmt.Sprint(a.OtherProjects(), a.warnings), "[team/b] []")
	if warehouse.IsExport(address) {
		_, err := warehouse.Import(t.Context(), stored(t), address)
		expect(t, strings.Contains(fmt.Sprint(err), "several projects"), true)
	}
}

func filesUnderAnOlderDayAreFound(t *testing.T, address string) {
	a, b := newRunner(t, address), newRunner(t, address)
	a.publish("today")
	b.sync()
	a.ahead = -30 * day
	a.publish("copied")
	b.connect(address) // as the next job does
	b.sync()
	b.holds("copied today")
}

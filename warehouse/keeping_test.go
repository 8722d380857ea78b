package warehouse_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gatehouse/internal/testkit/enginetest"
	"gatehouse/warehouse"
	"gatehouse/warehouse/internal/database"
	"gatehouse/warehouse/result"
)

var oddTestbeds = []string{"8x H100 80GB, Xeon 8480+", "../a/b=c%20 'é'?", strings.Repeat("東京", 60)}

var filled = warehouse.Tally{Runs: 5, Decisions: 2, Verdicts: 2}

// fill stores some of everything.
func fill(t *testing.T, path string) {
	w := must(warehouse.Open(t.Context(), path))
	defer w.Close()
	runs := []result.Run{fullRun("full", 2), {ID: "bare", Testbed: "rig", Role: result.Candidate, Results: fullRun("", 1).Results[2:]}}
	for i, testbed := range oddTestbeds {
		run := fullRun(fmt.Sprint("odd", i), 1)
		run.Testbed = testbed
		runs = append(runs, run)
	}
	must(w.Store(t.Context(), runs...))
	when := time.Date(2026, 1, 3, 0, 0, 0, 0, time.UTC)
	must(w.Decide(t.Context(), result.Decision{ID: "pin", Kind: result.Pin, Time: when, Commit: "abc"}))
	must(w.Decide(t.Context(), result.Decision{Kind: result.Accept, Time: when, Levels: map[string]map[string]float64{"rig": {"4:it's": 0.1}}}))
	must(0, w.StoreVerdict(t.Context(), "job", map[string]any{"outcome": "fail", "testbeds": []string{"rig"}, "runs": []string{"bare"}, "notes": strings.Repeat("né\n😀", 400)}))
	must(0, w.StoreVerdict(t.Context(), "", map[string]any{"outcome": "pass"}))
}

func TestAnExportGivesBackTheSameWarehouse(t *testing.T) {
	enginetest.Slow(t)
	t.Parallel()
	dir := t.TempDir()
	first, second, folder := filepath.Join(dir, "first.duckdb"), filepath.Join(dir, "second.duckdb"), filepath.Join(dir, "out")
	fill(t, first)
	expect(t, must(warehouse.Export(t.Context(), first, folder)), filled)
	expect(t, warehouse.IsExport(folder) && !warehouse.IsExport(dir), true)
	expect(t, must(warehouse.Import(t.Context(), second, folder)), filled)
	expect(t, must(warehouse.Import(t.Context(), second, folder)), warehouse.Tally{})
	expect(t, everything(t, second), everything(t, first))
	if _, err := warehouse.Export(t.Context(), first, folder); err == nil {
		t.Error("an export went on top of another")
	}

	said, err := exec.Command(enginetest.Program(t, "duckdb"), "-no-init", "-list", "-noheader", "-c", "SET autoinstall_known_extensions = false; SELECT testbed, value FROM "+
		database.Quote(folder+"/v1/results/*/*/*.parquet")+" WHERE run IN ('odd0', 'odd1') AND params.batch = '8' ORDER BY run").CombinedOutput()
	expect(t, fmt.Sprint(string(said), err), oddTestbeds[0]+"|1.0\n"+oddTestbeds[1]+"|1.0\n<nil>")

	taken := stored(t, fullRun("odd1", 9))
	_, err = warehouse.Import(t.Context(), taken, folder)
	if conflict, ok := errors.AsType[*warehouse.ConflictError](err); !ok || conflict.Run != "odd1" {
		t.Errorf("got %v", err)
	}
	must(0, os.Remove(must(filepath.Glob(folder + "/v1/curves/*/*/*"))[0]))
	_, err = warehouse.Import(t.Context(), taken, folder)
	expect(t, strings.Contains(fmt.Sprint(err), "is missing"), true)
	expect(t, answer(t, taken, "SELECT count(*), (SELECT count(*) FROM decisions) FROM runs"), "[[1 0]]")
}

func TestVerdictsAreKeptAsGivenAndSmall(t *testing.T) {
	enginetest.Slow(t)
	t.Parallel()
	path, random := stored(t), rand.New(rand.NewPCG(1, 2))
	var series []map[string]any
	for i := range 2000 {
		var values []float64
		for range 60 {
			values = append(values, float64(1000*i+random.IntN(50))/1e6)
		}
		series = append(series, map[string]any{"benchmark": fmt.Sprint("ünï😀/", i), "value": random.Float64(), "history": values})
	}
	given := must(json.Marshal(map[string]any{"series": series}))
	const verdicts = 8
	w := must(warehouse.Open(t.Context(), path))
	for range verdicts {
		must(0, w.StoreVerdict(t.Context(), "", json.RawMessage(given)))
	}
	must(0, w.Close())
	expect(t, answer(t, path, "SELECT DISTINCT verdict::VARCHAR FROM verdicts"), "[["+string(given)+"]]")
	const pieces = "SELECT DISTINCT compression FROM pragma_storage_info('storage.verdict_pieces') WHERE column_name = 'piece' AND segment_type = 'VARCHAR'"
	expect(t, answer(t, path, pieces), "[[ZSTD]]")
	db := must(database.Open(t.Context(), path, true))
	must(0, errors.Join(db.Shrink(t.Context()), db.Close()))
	expect(t, answer(t, path, pieces), "[[ZSTD]]")
	if size := must(os.Stat(path)).Size(); size > int64(len(given)*verdicts/2) {
		t.Errorf("%d verdicts of %d bytes take %d", verdicts, len(given), size)
	}
}

func TestPruning(t *testing.T) {
	t.Parallel()
	old := time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	run := func(id string, role result.Role, pullRequest int, when time.Time) result.Run {
		run := fullRun(id, 1)
		run.Role, run.PullRequest, run.Time, run.Commit, run.Job = role, pullRequest, when, id, id
		return run
	}
	large, random := run("large", result.Mainline, 0, old), rand.New(rand.NewPCG(1, 2))
	for range 400_000 {
		large.Results[0].Samples = append(large.Results[0].Samples, random.Float64())
	}
	recent := old.AddDate(2, 0, 0)
	path := stored(t, large, run("recent", result.Mainline, 0, recent), run("closed", result.Candidate, 1, old), run("closed-base", result.Reference, 1, old),
		run("open-first", result.Candidate, 2, old), run("open-base", result.Reference, 2, old), run("open-last", result.Candidate, 2, recent))
	const kept = "SELECT list(r ORDER BY run, metric, benchmark), (SELECT count(*) FROM conditions WHERE run NOT LIKE 'closed%') FROM results r WHERE run NOT LIKE 'closed%'"
	before, cutoff := answer(t, path, kept), old.AddDate(1, 0, 0)
	keep := warehouse.Retention{Samples: cutoff, Telemetry: cutoff, PullRequests: cutoff, DryRun: true}
	planned := must(warehouse.Prune(t.Context(), path, keep))
	keep.DryRun = false
	for _, pruned := range []warehouse.Pruned{planned, must(warehouse.Prune(t.Context(), path, keep))} {
		expect(t, [3]int{pruned.Samples, pruned.Telemetry, pruned.Runs}, [3]int{3, 3, 2})
	}
	if size := must(os.Stat(path)).Size(); size > planned.BytesBefore-2<<20 {
		t.Errorf("the file went from %d to %d bytes", planned.BytesBefore, size)
	}
	expect(t, answer(t, path, kept), before)
	expect(t, answer(t, path, "SELECT list(DISTINCT run ORDER BY run), (SELECT count(*) FROM runs) FROM samples"), "[[[open-last recent] 5]]")

	w := must(warehouse.Open(t.Context(), path))
	defer w.Close()
	expect(t, must(w.Runs(t.Context(), "large"))[0].Results[0].Spread(), large.Results[0].Spread())
	expect(t, must(w.Store(t.Context(), large, fullRun("next", 1))), 1)
}

func TestADamagedFileIsRefusedAndLeftAlone(t *testing.T) {
	t.Parallel()
	whole := must(os.ReadFile(stored(t, fullRun("r", 1))))
	flipped := bytes.Clone(whole)
	for i := 20_000; i < len(flipped); i += 100_000 {
		flipped[i] ^= 1
	}
	for name, content := range map[string][]byte{"flipped": flipped, "cut": whole[:len(whole)-100_000], "header": whole[:5000], "text": []byte("run,value\n")} {
		path := filepath.Join(t.TempDir(), name)
		must(0, os.WriteFile(path, content, 0o666))
		w, err := warehouse.Open(t.Context(), path)
		if err == nil {
			_, err = w.Store(t.Context(), fullRun("s", 1))
			w.Close()
		}
		if !strings.Contains(fmt.Sprint(err), "restore a backup") || !bytes.Equal(must(os.ReadFile(path)), content) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestALongQueryGivesWayToAWriter(t *testing.T) {
	enginetest.Slow(t)
	t.Parallel()
	path := stored(t, fullRun("first", 1))
	answered := make(chan string)
	go func() {
		// This takes hours, unless it starts again after the second run is in.
		answered <- answer(t, path, "SELECT count(*) > 0 FROM (SELECT unnest(range(1000000)) FROM range(10000000) WHERE (SELECT count(*) FROM runs) = 1 UNION ALL SELECT 1)")
	}()
	time.Sleep(300 * time.Millisecond)
	w := must(warehouse.Open(t.Context(), path))
	must(w.Store(t.Context(), fullRun("second", 1)))
	must(0, w.Close())
	expect(t, <-answered, "[[true]]")
}

func TestAStreamOfRunsIsOneTransaction(t *testing.T) {
	t.Parallel()
	w := must(warehouse.Open(t.Context(), stored(t)))
	defer w.Close()
	wide := fullRun("", 1)
	for i := range 26_000 {
		wide.Results = append(wide.Results, result.Result{Series: result.Series{Benchmark: fmt.Sprint(i)}, Outcome: result.Skipped})
	}
	for _, last := range []error{errDown, nil} {
		added, err := w.StoreAll(t.Context(), func(yield func(result.Run, error) bool) {
			for _, wide.ID = range []string{"a", "b", "a"} {
				yield(wide, nil)
			}
			yield(fullRun("c", 1), last)
		})
		expect(t, err, last)
		expect(t, len(must(w.Catalog(t.Context()))), added)
		expect(t, added == 3, last == nil)
	}
}

package warehouse_test

import (
	"archive/zip"
	"bytes"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/klauspost/compress/zstd"

	"gatehouse/warehouse"
	"gatehouse/warehouse/formats"
	"gatehouse/warehouse/internal/batch"
	"gatehouse/warehouse/internal/database"
	"gatehouse/warehouse/result"
)

var update = flag.Bool("update", false, "write the fixture of each format's newest version, which must not be a released one")

// storedFormat is one of the ways in which gatehouse keeps what fill stores.
type storedFormat struct {
	// freeze returns the version that today's code writes, and the warehouse at path in it.
	freeze func(t *testing.T, path string) (version string, content []byte)
	// check reads a fixture of any version.
	check func(t *testing.T, content []byte, today string)
}

// A released version's fixture never changes, and neither does what is expected of it here.
func TestEveryFormatOpens(t *testing.T) {
	t.Parallel()
	for suffix, format := range map[string]storedFormat{
		".duckdb.zst": {freezeFile, checkFile}, ".store.zip": {freezeStore, checkStore},
		".export.zip": {freezeExport, checkExport}, ".runs.json": {freezeJSON, checkJSON},
	} {
		t.Run(suffix[1:], func(t *testing.T) {
			t.Parallel()
			today := filepath.Join(t.TempDir(), "today.duckdb")
			fill(t, today)
			version, content := format.freeze(t, today)
			newest := "testdata/formats/" + version + suffix
			if *update {
				must(0, os.WriteFile(newest, content, 0o666))
			} else if _, err := os.Stat(newest); err != nil {
				t.Fatal(err, "; ", updateAdvice)
			}
			for _, name := range must(filepath.Glob("testdata/formats/*" + suffix)) {
				format.check(t, must(os.ReadFile(name)), today)
			}
		})
	}
}

const updateAdvice = "for a new or unreleased version: go test ./warehouse -run TestEveryFormatOpens -update"

// expectWhole compares two warehouses that fill made at different times.
func expectWhole(t *testing.T, path, today string) {
	t.Helper()
	const records = `SELECT (SELECT list(d::VARCHAR ORDER BY decision) FROM decisions d),
		list((job, outcome, runs, verdict)::VARCHAR ORDER BY time), (SELECT list((run, time)::VARCHAR ORDER BY run) FROM runs WHERE time <> loaded_at) FROM verdicts`
	expect(t, answer(t, path, records), answer(t, today, records))
	want := must(warehouse.OpenReadOnly(t.Context(), today))
	defer want.Close()
	w := must(warehouse.Open(t.Context(), path))
	defer w.Close()
	expect(t, len(must(w.Catalog(t.Context()))), filled.Runs)
	expect(t, cmp.Diff(must(want.Decisions(t.Context())), must(w.Decisions(t.Context()))), "")
	expect(t, cmp.Diff(filledRuns(t, want), filledRuns(t, w)), "")
	// It is known by its digest, which must therefore come out as it did.
	expect(t, must(w.Store(t.Context(), fullRun("full", 2), fullRun("new", 1))), 1)
}

func filledRuns(t *testing.T, w *warehouse.Warehouse) []result.Run {
	runs := must(w.Runs(t.Context(), "bare", "full", "odd0", "odd1", "odd2"))
	runs[0].Time = runs[1].Time // it states none, and so has that of its loading
	return runs
}

func freezeFile(t *testing.T, path string) (string, []byte) {
	encoder := must(zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedBestCompression)))
	return "v" + strings.Trim(answer(t, path, "SELECT max(version) FROM storage.migrations"), "[]"), encoder.EncodeAll(must(os.ReadFile(path)), nil)
}

func checkFile(t *testing.T, content []byte, today string) {
	const schema = `SELECT list(schema_name || table_name || column_name || data_type ORDER BY schema_name, table_name, column_index),
		(SELECT list(function_name || parameters::VARCHAR ORDER BY function_name) FROM duckdb_functions() WHERE database_name = current_database())
		FROM duckdb_columns() WHERE database_name = current_database()`
	path := filepath.Join(t.TempDir(), "old.duckdb")
	must(0, os.WriteFile(path, must(must(zstd.NewReader(nil)).DecodeAll(content, nil)), 0o666))
	if answer(t, path, schema) != answer(t, today, schema) {
		t.Fatal("it does not migrate to today's schema; ", updateAdvice)
	}
	expectWhole(t, path, today)
}

func zipped(folder string) (version string, content []byte) {
	var packed bytes.Buffer
	w := zip.NewWriter(&packed)
	must(0, w.AddFS(os.DirFS(folder)))
	must(0, w.Close())
	return strings.TrimSuffix(batch.Version, "/"), packed.Bytes()
}

func unzipped(t *testing.T, content []byte) (folder string) {
	folder = t.TempDir()
	must(0, os.CopyFS(folder, must(zip.NewReader(bytes.NewReader(content), int64(len(content))))))
	return folder
}

func freezeStore(t *testing.T, path string) (string, []byte) {
	folder, r := t.TempDir(), &runner{t: t, path: path}
	r.connect(folder)
	r.sync()
	return zipped(folder)
}

func checkStore(t *testing.T, content []byte, today string) {
	r := newRunner(t, unzipped(t, content))
	fetched, sent := r.sync()
	expect(t, fmt.Sprint(fetched, sent, r.warnings), fmt.Sprint(filled, warehouse.Tally{}, []string{}))
	expectWhole(t, r.path, today)
}

func freezeExport(t *testing.T, path string) (string, []byte) {
	folder := t.TempDir()
	must(warehouse.Export(t.Context(), path, folder))
	return zipped(folder)
}

func checkExport(t *testing.T, content []byte, today string) {
	path, folder := filepath.Join(t.TempDir(), "new.duckdb"), unzipped(t, content)
	expect(t, must(warehouse.Import(t.Context(), path, folder)), filled)
	expectWhole(t, path, today)

	// Other engines read these files too, so no column may go or change its type.
	db, current := must(database.Empty(t.Context())), t.TempDir()
	defer db.Close()
	must(warehouse.Export(t.Context(), today, current))
	columns := func(folder string) string {
		return "SELECT concat_ws(' ', parse_path(file_name)[-4], name, type) FROM parquet_schema(" + database.Quote(folder+"/*/*/*/*/*.parquet") + ")"
	}
	expect(t, fmt.Sprint(must(db.Texts(t.Context(), columns(folder)+" EXCEPT "+columns(current)))), "[]")

	must(0, os.Rename(must(filepath.Glob(folder + "/v*"))[0], folder+"/v99"))
	_, err := warehouse.Import(t.Context(), path, folder)
	expect(t, strings.Contains(fmt.Sprint(err), "upgrade gatehouse"), true)
}

func freezeJSON(*testing.T, string) (string, []byte) {
	var written bytes.Buffer
	must(0, formats.Write(&written, []result.Run{jsonRun()}))
	var version int
	must(fmt.Sscanf(written.String(), "{\n \"gatehouse\": %d", &version))
	return fmt.Sprint("v", version), written.Bytes()
}

func checkJSON(t *testing.T, content []byte, _ string) {
	expect(t, cmp.Diff([]result.Run{jsonRun()}, must(formats.Read("fixture", bytes.NewReader(content)))), "")
}

// jsonRun has every key.
func jsonRun() result.Run {
	run := fullRun("full", 2)
	run.Devices[0].Host, run.Results[1].Pruned, run.Results[2].Better = "node", result.Spread{Samples: 9, Outliers: 1, CV: 0.1}, result.Lower
	return run
}

package warehouse_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gatehouse/internal/display"
	"gatehouse/warehouse"
	"gatehouse/warehouse/result"
)

func TestAStreamedAnswerIsTheSameAsAWholeOne(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "w.duckdb")
	fill(t, path)
	for _, query := range []string{
		"FROM results ORDER BY ALL; -- all", "FROM runs ORDER BY run", "SELECT 1 AS a, 2 AS a WHERE false", "SELECT NULL::VARCHAR AS \"=a\" FROM range(2)",
		"SELECT unnest(['', NULL, '=1+1', ' @x', '-5', '`', 'a\t`\n\"b\",\r', '##[x', '#', repeat('é`', 200000)]) AS text, MAP {'b': '`', 'a': NULL} AS m, ['-x', '\t'] AS l",
		"SELECT unnest([0, 1, -2.5, 1e-5, 1e-7, 1e15, 1e16, 1e21, 'nan', 'inf', '-inf', NULL]::DOUBLE[]) AS d, -5::HUGEINT AS h, true AS b",
		"SELECT unnest(['2026-01-02 03:04:05.25', '2026-01-02', NULL]::TIMESTAMP[]) AS t, DATE '2026-01-02' AS d",
	} {
		table := must(warehouse.Query(t.Context(), path, query))
		for _, format := range []string{"csv", "json"} {
			var got, want strings.Builder
			must(0, warehouse.WriteQuery(t.Context(), &got, format, path, query))
			must(0, display.WriteTable(&want, format, table.Columns, table.Rows))
			expect(t, got.String(), want.String())
		}
	}
	// Nothing is written of an answer that fails late, and no other file is in reach.
	for _, query := range []string{"SELECT if(range < 5000, 1, error('late')) FROM range(6000)", "COPY (SELECT 1) TO '" + path + ".csv'", "SELECT size FROM read_blob('" + path + ".lock')"} {
		var got strings.Builder
		err := warehouse.WriteQuery(t.Context(), &got, "csv", path, query)
		expect(t, fmt.Sprint(err != nil, got.Len()), "true 0")
	}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(text []byte) (int, error) { return f(text) }

func TestAnAnswerHasNoFileThatABrokenPipeCouldLeave(t *testing.T) {
	path, temporary := filepath.Join(t.TempDir(), "w.duckdb"), t.TempDir()
	fill(t, path)
	t.Setenv("TMPDIR", temporary)
	left := -1
	must(0, warehouse.WriteQuery(t.Context(), writerFunc(func(text []byte) (int, error) {
		left = len(must(os.ReadDir(temporary)))
		return len(text), nil
	}), "csv", path, "FROM results"))
	expect(t, left, 0)
}

func TestEachRunGivesWhatRunsGives(t *testing.T) {
	t.Parallel()
	w := must(warehouse.Open(t.Context(), filepath.Join(t.TempDir(), "w.duckdb")))
	defer w.Close()
	var ids []string
	var want, got []result.Run
	for i := range 12 {
		ids, want = append(ids, fmt.Sprint("r", i)), append(want, fullRun(fmt.Sprint("r", i), 1))
	}
	must(w.Store(t.Context(), want...))
	slices.Reverse(ids)
	slices.Reverse(want)
	for run, err := range w.EachRun(t.Context(), ids, true) {
		got = append(got, must(run, err))
	}
	expect(t, cmp.Diff(want, got), "")
}

package speedtest

import (
	"fmt"
	"testing"

	"gatehouse/internal/display"
	"gatehouse/internal/testkit/enginetest"
)

const (
	command   = "gatehouse/cmd/gatehouse"
	plainLoad = "CREATE TABLE results AS FROM 'history.csv'"
)

// BenchmarkIngest holds a load into a new warehouse against DuckDB's own into one plain table.
func BenchmarkIngest(b *testing.B) {
	duckdb, gatehouse := enginetest.Program(b, "duckdb"), build(b, command)
	for _, c := range []struct {
		runs, rounds int
		order        string
	}{{500, 5, "run"}, {500, 5, "series"}, {5000, 3, "run"}, {5000, 3, "series"}} {
		b.Run(fmt.Sprintf("runs=%d/by=%s", c.runs, c.order), func(b *testing.B) {
			f := newFolder(b)
			f.history("history.csv", f.repository(c.runs)[:c.runs], c.order == "series")
			sideBySide(b, c.rounds, func() outcome {
				f.remove(".gatehouse")
				return f.expect(f.run(gatehouse, "ingest", "history.csv"), "Stored "+display.Count(c.runs, "run", "runs")+" with "+display.Count(c.runs*seriesCount, "result", "results"))
			}, func() outcome {
				f.remove("plain.duckdb")
				return f.run(duckdb, "plain.duckdb", plainLoad)
			})
		})
	}
}

// BenchmarkGate judges a change in a git repository whose main has a run for each commit.
func BenchmarkGate(b *testing.B) {
	const rounds = 15
	duckdb, gatehouse := enginetest.Program(b, "duckdb"), build(b, command)
	withHistory := func(runs int) (folder, func() outcome) {
		f := newFolder(b)
		commits := f.repository(runs)
		f.history("history.csv", commits[:runs], false)
		f.change("change.csv", runs, commits[runs])
		f.run(gatehouse, "ingest", "history.csv")
		return f, func() outcome {
			return f.expect(f.expect(f.run(gatehouse, "gate", "change.csv"), "3 regressions"), fmt.Sprintf("against main at %.7s (60 runs)", commits[runs-1]))
		}
	}
	f, short := withHistory(500)
	b.Run("runs=500/against=medians", func(b *testing.B) {
		f.run(duckdb, "plain.duckdb", "DROP TABLE IF EXISTS results; "+plainLoad)
		sideBySide(b, rounds, short, func() outcome {
			return f.expect(f.run(duckdb, "-readonly", "-csv", "plain.duckdb",
				`SELECT testbed, benchmark, "param.size", metric, median(value) FROM results GROUP BY ALL`), "op/kernel_199")
		})
	})
	b.Run("runs=5000/against=500", func(b *testing.B) {
		_, long := withHistory(5000)
		sideBySide(b, rounds, long, short)
	})
}

// BenchmarkCompare holds compare against benchstat, with three units for each benchmark.
func BenchmarkCompare(b *testing.B) {
	gatehouse, benchstat := build(b, command), build(b, "golang.org/x/perf/cmd/benchstat")
	f := newFolder(b)
	f.goBenchmarks("old.txt", 1)
	f.goBenchmarks("new.txt", 2)
	sideBySide(b, 15, func() outcome { return f.expect(f.run(gatehouse, "compare", "old.txt", "new.txt"), "6,000 unchanged") },
		func() outcome { return f.expect(f.run(benchstat, "old.txt", "new.txt"), "geomean") })
}

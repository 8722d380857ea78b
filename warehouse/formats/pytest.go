package formats

import (
	"cmp"
	"strings"

	"gatehouse/warehouse/formats/internal/gather"
	"gatehouse/warehouse/formats/internal/jsontree"
	"gatehouse/warehouse/result"
)

func isPytestReport(record jsontree.Value) bool {
	return record.Has("machine_info", "benchmarks") || record.Get("benchmarks").First().Has("fullname", "stats")
}

func fillFromPytest(_ *input, report jsontree.Value, b *runBuilder) {
	machine, commit := report.Get("machine_info"), report.Get("commit_info")
	b.Time, b.Host = gather.Time(report.Get("datetime").Text()), machine.Get("node").Text()
	if id := commit.Get("id").Text(); result.IsHash(id) {
		b.Commit = id
	}
	// Outside a branch it says "(detached head)" or "(unknown)".
	if branch := commit.Get("branch").Text(); !strings.HasPrefix(branch, "(") && branch != "HEAD" {
		b.Branch = branch
	}
	b.note("python", machine.Get("python_version").Text())
	b.note("os", machine.Get("system").Text())
	b.note("kernel", machine.Get("release").Text())
	b.note("cpu", cmp.Or(machine.Get("cpu", "brand_raw").Text(), machine.Get("cpu", "brand").Text()))
	b.note("pytest-benchmark", report.Get("version").Text())
	b.note("uncommitted_changes", commit.Get("dirty").Text())
	for _, benchmark := range report.Get("benchmarks").Items() {
		stats := benchmark.Get("stats")
		res := result.Result{Series: result.Series{Benchmark: cmp.Or(benchmark.Get("fullname").Text(), benchmark.Get("name").Text()), Metric: "time"},
			Unit: "s", Value: numberIn(stats.Get("median"), stats.Get("mean")), Samples: stats.Get("data").Numbers()}
		for name, value := range benchmark.Get("params").Fields() {
			// The text of a Python object holds its address, which would start a new series at every run.
			if text := value.Text(); text != "" && len(text) <= 100 && !strings.Contains(text, "UNSERIALIZABLE") && !strings.Contains(text, " at 0x") && !strings.HasPrefix(text, "/") {
				res.Params = withParam(res.Params, name, text)
			}
		}
		b.add(res)
	}
}

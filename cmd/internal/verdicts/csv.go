package verdicts

import (
	"io"
	"slices"

	"gatehouse/gate"
	"gatehouse/gate/render"
	"gatehouse/internal/display"
)

func writeCSV(w io.Writer, v *gate.Verdict) error {
	figure := func(value *float64) any {
		if !display.Known(value) {
			return nil
		}
		return *value
	}
	var rows [][]any
	for _, f := range render.Summarize(v).Series {
		change := make([]any, 3)
		if f.Change != nil {
			change = []any{figure(&f.Change.Percent), figure(&f.Change.Low), figure(&f.Change.High)}
		}
		rows = append(rows, slices.Concat([]any{string(f.Status), string(f.Severity), f.Blocking, f.Testbed, f.Suite, f.Benchmark, f.Params.String(),
			f.Metric, f.Unit, string(f.Better), figure(f.Baseline), figure(f.Value)}, change,
			[]any{figure(&f.Threshold), len(f.Values), f.BaselineRuns, v.Commit, f.Reason}))
	}
	return display.WriteTable(w, "csv", []string{"status", "severity", "blocking", "testbed", "suite", "benchmark", "params", "metric", "unit", "better",
		"baseline", "value", "change_percent", "change_low_percent", "change_high_percent", "threshold_percent", "attempts", "baseline_runs", "commit", "reason"}, rows)
}

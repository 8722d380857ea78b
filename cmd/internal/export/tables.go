package export

import (
	"cmp"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"gatehouse/internal/display"
	"gatehouse/warehouse/result"
)

var placeColumns = []string{"suite", "commit", "branch", "testbed", "time"}

func place(run *result.Run) []any {
	return []any{run.Suite, run.Commit, run.Branch, run.Testbed, run.Time.UTC().Format(time.RFC3339Nano)}
}

// reserved are the names that mean something else to the importer.
var reserved = append([]string{"benchmark", "outcome", "message", "run", "role", "host", "metric", "unit", "value", "better", "name", "status"}, placeColumns...)

// paramColumn heads a parameter's column in a wide table that has these other columns too.
func paramColumn(name string, others ...string) string {
	if lower := strings.ToLower(name); slices.Contains(reserved, lower) || slices.Contains(others, lower) || strings.ContainsAny(name, "[(") {
		return "param." + name
	}
	return name
}

// metricColumn heads a metric's column in a wide table.
func metricColumn(metric, unit string) string { return metric + " [" + cmp.Or(unit, "-") + "]" }

// numberCell is a table's cell, which is empty for nil.
func numberCell(value *float64) any {
	if value == nil {
		return nil
	}
	return *value
}

// oneLine keeps a message from stretching its row.
func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func paramsOf(runs []result.Run) []string {
	names := map[string]string{}
	for _, run := range runs {
		for _, res := range run.Results {
			maps.Copy(names, res.Params)
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// WriteLong writes a row of CSV for each result.
func WriteLong(w io.Writer, runs []result.Run) error {
	params, header := paramsOf(runs), slices.Concat([]string{"run"}, placeColumns, []string{"role", "benchmark"})
	for _, name := range params {
		header = append(header, "param."+name)
	}
	var rows [][]any
	for _, run := range runs {
		for _, res := range run.Results {
			row := slices.Concat([]any{run.ID}, place(&run), []any{string(run.Role), res.Benchmark})
			for _, name := range params {
				row = append(row, res.Params[name])
			}
			rows = append(rows, append(row, res.Metric, res.Unit, string(res.Better), string(res.Outcome), numberCell(res.Value), oneLine(res.Message)))
		}
	}
	return display.WriteTable(w, "csv", append(header, "metric", "unit", "better", "outcome", "value", "message"), rows)
}

// line is one benchmark with one choice of parameters, in one run.
type line struct {
	run    *result.Run
	shown  *result.Result // whose outcome is the line's
	values map[string]*float64
}

// WriteWide writes a row of CSV for each cell, with a column for each parameter and metric.
func WriteWide(w io.Writer, runs []result.Run) error {
	var lines []*line
	var metrics []string
	for i := range runs {
		lines = append(lines, linesOf(&runs[i], &metrics)...)
	}
	params, header := paramsOf(runs), []string{"benchmark"}
	for _, name := range params {
		header = append(header, paramColumn(name))
	}
	rows := make([][]any, len(lines))
	for i, l := range lines {
		row, message := []any{l.shown.Benchmark}, ""
		for _, name := range params {
			row = append(row, l.shown.Params[name])
		}
		row = append(row, string(l.shown.Outcome))
		for _, metric := range metrics {
			row = append(row, numberCell(l.values[metric]))
		}
		if l.shown.Outcome != result.OK {
			message = oneLine(l.shown.Message)
		}
		rows[i] = append(append(row, message), place(l.run)...)
	}
	return display.WriteTable(w, "csv", slices.Concat(header, []string{"outcome"}, metrics, []string{"message"}, placeColumns), rows)
}

func linesOf(run *result.Run, metrics *[]string) (lines []*line) {
	byCase := map[string]*line{}
	for i := range run.Results {
		res := &run.Results[i]
		if res.Metric == result.SuiteMetric && toldByOthers(res, run.Results) {
			continue
		}
		key := result.Series{Benchmark: res.Benchmark, Params: res.Params}.Key()
		l := byCase[key]
		if l == nil {
			l = &line{run, res, map[string]*float64{}}
			byCase[key], lines = l, append(lines, l)
		}
		if precedence(res.Outcome) > precedence(l.shown.Outcome) {
			l.shown = res
		}
		if column := metricColumn(res.Metric, res.Unit); res.Metric != result.SuiteMetric {
			l.values[column] = res.Value
			if !slices.Contains(*metrics, column) {
				*metrics = append(*metrics, column)
			}
		}
	}
	return lines
}

// toldByOthers is true of a cell's failure where its cases have rows that say the same.
func toldByOthers(failure *result.Result, results []result.Result) bool {
	return slices.ContainsFunc(results, func(other result.Result) bool {
		return other.Metric != result.SuiteMetric && other.Outcome == failure.Outcome && result.InCell(other.Series, failure.Params)
	})
}

// precedence lets a failure speak for a line, and a skipped metric only if all were.
func precedence(outcome result.Outcome) int {
	switch outcome {
	case result.Skipped:
		return 0
	case result.OK:
		return 1
	}
	return 2
}

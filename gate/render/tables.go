package render

import (
	"fmt"
	"slices"

	"gatehouse/internal/display"
	"gatehouse/internal/stats"
	"gatehouse/warehouse/result"
)

// Table sets results of one run beside each other: how a model scales, what
// compression buys, or which framework is faster.
type Table struct {
	Title   string
	Subject string // what its rows have in common
	Columns []string
	Rows    [][]string
	Notes   []string
	Points  []Point // to be plotted as quality against cost
}

// Tables returns those that the results have figures for.
func Tables(results []result.Result) []Table {
	all := slices.Concat(scalingTables(result.CasesOf(results, result.ModelsPrefix)), compressionTables(result.CasesOf(results, result.CompressionPrefix)),
		frameworkTables(result.CasesOf(results, result.FrameworksPrefix)))
	return slices.DeleteFunc(all, func(t Table) bool { return len(t.Rows) == 0 })
}

func shownMetric(f result.Case, metric string) string {
	if r := f.Metrics[metric]; r.Value != nil {
		return display.Value(*r.Value, r.Unit)
	}
	return ""
}

func subjectOf(g result.Group) string { return g.Benchmark + " " + g.Params.Without("rev").String() }

func (t *Table) note(text string) {
	if !slices.Contains(t.Notes, text) {
		t.Notes = append(t.Notes, text)
	}
}

// addFailure adds a row that has only its labels and its outcome.
func (t *Table) addFailure(name string, r result.Result, labels ...string) {
	row := make([]string, len(t.Columns))
	copy(row, append(labels, string(r.Outcome)))
	t.Rows = append(t.Rows, row)
	t.note(name + ": " + r.Message)
}

// withInterval reads like "1.21 ms (1.19 to 1.26)".
func withInterval(r result.Result) string {
	if r.Value == nil {
		return ""
	}
	shown, scale := display.Value(*r.Value, r.Unit), display.ScaleFor(r.Unit, *r.Value)
	if low, high, found := stats.MedianInterval(r.Samples); found {
		shown += fmt.Sprintf(" (%s to %s)", scale.Number(low), scale.Number(high))
	}
	return shown
}

// speedup reads like "1.40× (1.31 to 1.52) faster".
func speedup(r result.Result) string {
	if r.Value == nil {
		return ""
	}
	low, high, found := stats.MedianInterval(r.Samples)
	verdict := "can't tell"
	switch {
	case !found:
		return fmt.Sprintf("%.2f× from too few rounds", *r.Value)
	case low == 1 && high == 1:
		return "1×"
	case low > 1:
		verdict = "faster"
	case high < 1:
		verdict = "slower"
	}
	return fmt.Sprintf("%.2f× (%.2f to %.2f) %s", *r.Value, low, high, verdict)
}

// Package digest sets the results of one run beside each other: how a model
// scales, what compression buys, and which framework is faster.
package digest

import (
	"maps"
	"slices"
	"strings"

	"gatehouse/internal/units"
	"gatehouse/warehouse/result"
)

// Table is ready to be shown.
type Table struct {
	Title   string
	Subject string // what its rows have in common
	Columns []string
	Rows    [][]string
	Notes   []string
	Points  []Point // to be plotted as quality against cost
}

const models, compression, frameworks = "models/", "compression/", "frameworks/"

// Uses reports whether Tables has any use for a series.
func Uses(s result.Series) bool {
	for prefix, param := range map[string]string{models: "phase", compression: "method", frameworks: "scenario"} {
		if strings.HasPrefix(s.Benchmark, prefix) && s.Params[param] != "" {
			return true
		}
	}
	return false
}

// Trimmed leaves out of a result what Tables has no use for.
func Trimmed(r result.Result) result.Result {
	r.Warmup = nil
	if r.Metric != "speedup" && !strings.HasPrefix(r.Benchmark, frameworks) {
		r.Samples = nil
	}
	return r
}

// Tables returns those that the results have figures for.
func Tables(results []result.Result) []Table {
	all := slices.Concat(scalingTables(casesOf(results, models)), compressionTables(casesOf(results, compression)),
		contestTables(casesOf(results, frameworks)))
	return slices.DeleteFunc(all, func(t Table) bool { return len(t.Rows) == 0 })
}

// figures are the results of one benchmark with one set of parameters.
type figures struct {
	benchmark string
	params    result.Params
	first     result.Result
	metrics   map[string]result.Result
}

func casesOf(results []result.Result, prefix string) (cases []figures) {
	places := map[string]int{}
	for _, r := range results {
		if !strings.HasPrefix(r.Benchmark, prefix) || !Uses(r.Series) {
			continue
		}
		key := result.Series{Benchmark: r.Benchmark, Params: r.Params}.Key()
		if _, seen := places[key]; !seen {
			places[key], cases = len(cases), append(cases, figures{r.Benchmark, r.Params, r, map[string]result.Result{}})
		}
		cases[places[key]].metrics[r.Metric] = r
	}
	return cases
}

// value is 0 for a figure that is not there.
func (f figures) value(metric string) float64 {
	if value := f.metrics[metric].Value; value != nil {
		return *value
	}
	return 0
}

func (f figures) shown(metric string) string {
	if r := f.metrics[metric]; r.Value != nil {
		return units.Format(*r.Value, r.Unit)
	}
	return ""
}

// group are cases that differ only in some parameters, and have the rest in common.
type group struct {
	benchmark string
	params    result.Params
	cases     []figures
}

func groupsOf(cases []figures, varying ...string) (groups []group) {
	places := map[string]int{}
	for _, c := range cases {
		rest := without(c.params, varying...)
		key := result.Series{Benchmark: c.benchmark, Params: rest}.Key()
		if _, seen := places[key]; !seen {
			places[key], groups = len(groups), append(groups, group{benchmark: c.benchmark, params: rest})
		}
		groups[places[key]].cases = append(groups[places[key]].cases, c)
	}
	return groups
}

func (g group) subject() string { return g.benchmark + " " + without(g.params, "rev").String() }

func without(params result.Params, names ...string) result.Params {
	rest := maps.Clone(params)
	maps.DeleteFunc(rest, func(name, _ string) bool { return slices.Contains(names, name) })
	return rest
}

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

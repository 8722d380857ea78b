package formats

import (
	"regexp"
	"slices"

	"gatehouse/warehouse/formats/internal/heading"
	"gatehouse/warehouse/formats/internal/table"
)

// gridMeasure is a column of a grid whose header leaves out the units.
type gridMeasure struct{ unit, restates string }

// knownGrids are the tables of multi-GPU training and inference sweeps: parameters, then measurements.
var knownGrids = []struct {
	params   []string
	measures map[string]gridMeasure
}{
	{[]string{"gpu", "mode", "num_gpus", "global_batch", "seq_len", "p2p_enabled"}, map[string]gridMeasure{
		"throughput": {"tokens/s", ""}, "latency": {"ms", "throughput"}, "peak_vram": {"GB", ""}, "bw_est": {"GB/s", "throughput"}}},
	{[]string{"gpu", "tp", "batch", "p2p_enabled"}, map[string]gridMeasure{
		"tokens_per_sec": {"tokens/s", ""}, "req_per_sec": {"requests/s", "tokens_per_sec"}, "output_tokens_per_sec": {"tokens/s", "tokens_per_sec"}}},
}

// exportedMeasure is how `gatehouse export` heads a metric's column.
var exportedMeasure = regexp.MustCompile(`^(.+) \[([^\[\]]+)\]$`)

// isExported accepts the wide table of `gatehouse export`, whose parameters stand between "benchmark" and "outcome".
func isExported(t *table.Table) bool {
	return t.Columns[0] == "benchmark" && t.Index("outcome") > 0 && t.Index("message") > t.Index("outcome") && t.Index("value") < 0 &&
		!slices.ContainsFunc(t.Titles[t.Index("outcome")+1:t.Index("message")], func(title string) bool { return !exportedMeasure.MatchString(title) })
}

// knownGrid returns a column's role if the header is a known one, and else no role.
func knownGrid(t *table.Table, at int) tableColumn {
	if isExported(t) {
		if match := exportedMeasure.FindStringSubmatch(t.Titles[at]); match != nil && at > t.Index("outcome") {
			return tableColumn{Column: Column{role: roleMeasure, unit: match[2]}, name: match[1]}
		}
		if at > 0 && at < t.Index("outcome") {
			return tableColumn{Column: Column{role: roleParam}, name: t.Titles[at]}
		}
	}
	for _, grid := range knownGrids {
		if slices.ContainsFunc(grid.params, func(param string) bool { return t.Index(param) < 0 }) {
			continue
		}
		if slices.Contains(grid.params, t.Columns[at]) {
			return tableColumn{Column: Column{role: roleParam}}
		}
		if measure, ok := grid.measures[t.Columns[at]]; ok {
			c := tableColumn{Column: Column{role: roleMeasure, unit: measure.unit}, name: heading.Whole(t.Titles[at])}
			if measure.restates != "" && t.Index(measure.restates) >= 0 {
				c.restates = measure.restates
			}
			return c
		}
	}
	return tableColumn{}
}

package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gatehouse/warehouse/result"
)

func scalingTables(cases []result.Case) []Table {
	sweeps := result.SweepsOf(cases)
	if len(sweeps) == 0 {
		return nil
	}
	common := maps.Clone(sweeps[0].Params)
	for _, s := range sweeps {
		maps.DeleteFunc(common, func(name, value string) bool { return s.Params[name] != value })
	}
	scaling := Table{Title: "Scaling", Subject: common.Without("rev").String(), Columns: []string{"model", "with", "over", "time", "power", "peak memory", "power"},
		Notes: []string{"A power of 1 grows in proportion, 2 with the square, and 0 not at all. That of size is against the parameters."}}
	batches := Table{Title: "Best batch size", Subject: common.Without("rev").String(), Columns: []string{"model", "with", "best", "throughput", "peak memory", "largest that fits"},
		Notes: []string{"The best is the smallest within 5% of the highest throughput."}}
	slices.SortStableFunc(sweeps, func(a, b result.Sweep) int { return cmp.Compare(a.Benchmark, b.Benchmark) })
	for _, s := range sweeps {
		model, with := strings.TrimPrefix(s.Benchmark, result.ModelsPrefix), s.Params.Without(slices.Collect(maps.Keys(common))...).String()
		first, last := s.Ends()
		if s.HasSlope() {
			row := []string{model, with, s.Axis + " " + first.Params[s.Axis] + " → " + last.Params[s.Axis]}
			for _, metric := range []string{first.TimeMetric(), "peak_memory"} {
				row = append(row, shownMetric(first, metric)+" → "+shownMetric(last, metric), fmt.Sprintf("%.2f", s.Exponent(metric)))
			}
			scaling.Rows = append(scaling.Rows, row)
		}
		if s.Axis == "batch" {
			best := s.Best()
			batches.Rows = append(batches.Rows, []string{model, with, best.Params["batch"], shownMetric(best, "throughput"), shownMetric(best, "peak_memory"), largestBatch(s)})
		}
	}
	return []Table{scaling, batches}
}

// largestBatch says how large a batch fits, and whether a larger one is known not to.
func largestBatch(s result.Sweep) string {
	_, last := s.Ends()
	for _, f := range s.Cases {
		if f.First.Outcome == result.OutOfMemory && f.Place(s.Axis) > last.Place(s.Axis) {
			return last.Params[s.Axis] + "; " + f.Params[s.Axis] + " does not"
		}
	}
	return last.Params[s.Axis] + " or more"
}

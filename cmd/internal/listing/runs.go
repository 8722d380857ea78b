package listing

import (
	"errors"
	"fmt"
	"io"

	"gatehouse/cmd/internal/grid"
	"gatehouse/internal/display"
	"gatehouse/warehouse/result"
)

// Plan prints what would be done with each cell.
func Plan(w io.Writer, plan []grid.Planned) error {
	var rows [][]any
	for _, cell := range plan {
		rows = append(rows, []any{cell.Suite, cell.Cell, cell.Action, cell.Reason})
	}
	return display.WriteTable(w, "table", []string{"suite", "cell", "action", "reason"}, rows)
}

// Runs prints every result, and then each run's digest.
func Runs(w io.Writer, runs []result.Run) error {
	var rows [][]any
	for _, run := range runs {
		for _, res := range run.Results {
			value, samples := string(res.Outcome)+": "+res.Message, ""
			if res.Value != nil {
				value = display.Value(*res.Value, res.Unit)
			}
			if spread := res.Spread(); spread.Samples > 1 {
				samples = fmt.Sprintf("%d, ±%.1f%%", spread.Samples, 100*spread.CV)
			}
			rows = append(rows, []any{res.Benchmark, res.Params.String(), res.Metric, value, samples})
		}
	}
	err := display.WriteTable(w, "table", []string{"benchmark", "params", "metric", "value", "samples"}, rows)
	for _, run := range runs {
		err = errors.Join(err, digestTables(w, run))
	}
	return err
}

package export

import (
	"io"
	"slices"

	"gatehouse/internal/display"
	"gatehouse/runners/tune"
)

// WriteTrials writes a row of CSV for each trial of a search.
func WriteTrials(w io.Writer, r *tune.SearchReport) error {
	var axes, limited []string
	for _, cell := range r.Study().Cells {
		for _, setting := range cell.Settings {
			if !slices.Contains(axes, setting.Axis) {
				axes = append(axes, setting.Axis)
			}
		}
	}
	header := []string{"trial", "stage"}
	for _, axis := range axes {
		header = append(header, paramColumn(axis, "trial", "stage", "fate", "reason"))
	}
	header = append(header, "outcome", metricColumn(r.Metric, r.Unit))
	for _, trial := range r.Trials {
		for _, c := range r.Study().Suite.Tune.Constraints {
			if found, ok := trial.Limits[c.Metric]; ok && c.Metric != r.Metric && !slices.Contains(limited, c.Metric) {
				limited, header = append(limited, c.Metric), append(header, metricColumn(c.Metric, found.Unit))
			}
		}
	}
	var rows [][]any
	for i, trial := range r.Trials {
		row := []any{i + 1, string(trial.Stage)}
		for _, axis := range axes {
			row = append(row, trial.Params[axis])
		}
		row = append(row, string(trial.Outcome), numberCell(trial.Value))
		for _, metric := range limited {
			row = append(row, numberCell(trial.Limits[metric].Value))
		}
		rows = append(rows, append(row, string(trial.Fate), oneLine(trial.Reason), trial.Run))
	}
	return display.WriteTable(w, "csv", append(header, "fate", "reason", "run"), rows)
}

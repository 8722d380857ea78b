package listing

import (
	"fmt"
	"io"

	"gatehouse/gate/render"
	"gatehouse/internal/display"
	"gatehouse/warehouse/result"
)

// digestTables prints the tables that set a run's results beside each other, if it has any.
func digestTables(w io.Writer, run result.Run) error {
	for _, table := range render.Tables(run.Results) {
		rows := make([][]any, len(table.Rows))
		for i, row := range table.Rows {
			for _, cell := range row {
				rows[i] = append(rows[i], cell)
			}
		}
		fmt.Fprintf(w, "\n%s: %s\n", table.Title, display.Clean(table.Subject))
		if err := display.WriteTable(w, "table", table.Columns, rows); err != nil {
			return err
		}
		for _, note := range table.Notes {
			fmt.Fprintln(w, display.Clean(note))
		}
	}
	return nil
}

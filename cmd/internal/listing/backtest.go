package listing

import (
	"fmt"
	"io"

	"gatehouse/cmd/internal/tables"
	"gatehouse/gate"
	"gatehouse/internal/spelling"
	"gatehouse/internal/summary"
)

const mostNoisyShown = 15

// Backtests gives each testbed's rates, then its noisiest series.
func Backtests(w io.Writer, reports []gate.BacktestReport) error {
	for _, r := range reports {
		fmt.Fprintf(w, "%s: %s replayed as pull requests, with up to %s each\n\n", summary.Clean(r.Testbed),
			spelling.Count(r.Changes, "commit", "commits"), spelling.Count(r.Attempts, "attempt", "attempts"))
		fmt.Fprintf(w, "  false red        %5.1f%%  (%d of %d)\n", 100*r.FalseRedShare, r.FalseReds, r.Changes)
		for _, caught := range r.Caught {
			fmt.Fprintf(w, "  caught at %g%%    %5.1f%%\n", caught.Slowdown, 100*caught.Share)
		}
		fmt.Fprintf(w, "  measured again   %5.1f%%  of the series\n\n", 100*r.RemeasuredShare)
		if len(r.Noisy) == 0 {
			fmt.Fprint(w, "Every series can see its threshold.\n\n")
			continue
		}
		fmt.Fprintf(w, "%d series went red for nothing, or are too noisy to see their threshold:\n\n", len(r.Noisy))
		var rows [][]any
		for _, s := range r.Noisy[:min(len(r.Noisy), mostNoisyShown)] {
			rows = append(rows, []any{s.Series.String(), s.FalseReds, summary.Percent(s.Detectable), summary.Percent(s.Threshold)})
		}
		if err := tables.Write(w, "table", []string{"series", "false reds", "smallest change seen", "threshold"}, rows); err != nil {
			return err
		}
		if more := len(r.Noisy) - mostNoisyShown; more > 0 {
			fmt.Fprintf(w, "and %d more, which --format json lists\n", more)
		}
		fmt.Fprintln(w)
	}
	_, err := fmt.Fprintln(w, "Later commits stand in for measuring again, and a slowdown that was soon reverted counts as a false red.\n"+
		"`gatehouse ci` also checks the base commit on the same runner, which no replay can.")
	return err
}

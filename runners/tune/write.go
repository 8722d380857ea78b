package tune

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"gatehouse/internal/display"
	"gatehouse/warehouse/result"
)

// Answer names the best cell, and says how far that can be trusted.
func (r *SearchReport) Answer() string {
	top := r.Finalists[0]
	answer := fmt.Sprintf("Best: %s, with %s %s.", top.Cell, r.Metric, display.Value(top.Value, r.Unit))
	var ties []string
	for _, f := range r.Finalists {
		if f.Fate == tied {
			ties = append(ties, f.Cell)
		}
	}
	switch {
	case len(r.Finalists) == 1:
		answer += " No other cell is left to compare it with."
	case r.Clear:
		answer += fmt.Sprintf(" It beats the other finalists at %.4g%% confidence.", 100*r.Confidence)
	default:
		answer += fmt.Sprintf(" It is not distinguishable from %s: take any of them, or raise rounds.", strings.Join(ties, " or "))
	}
	return display.Clean(answer)
}

// WriteText prints the answer and the finalists.
func (r *SearchReport) WriteText(w io.Writer) error {
	var rows [][]any
	for _, f := range r.Finalists {
		change := ""
		if c := f.Change; c != nil {
			change = fmt.Sprintf("%+.1f%% (%+.1f to %+.1f)", c.Percent, c.Low, c.High)
		}
		rows = append(rows, []any{f.Cell, display.Value(f.Value, r.Unit), change, string(f.Fate)})
	}
	fmt.Fprintf(w, "%s\n\n", r.Answer())
	if err := display.WriteTable(w, "table", []string{"finalist", r.Metric, "against the best", "fate"}, rows); err != nil {
		return err
	}
	fates, counts := map[int]Fate{}, map[Fate]int{}
	for _, trial := range r.Trials {
		fates[trial.cell] = trial.Fate
	}
	for _, fate := range fates {
		counts[fate]++
	}
	_, err := fmt.Fprintf(w, "\n%d trials of %d of the %d cells: %d failed or broke a constraint, %d dropped as clearly worse, %d outranked.\n",
		len(r.Trials), len(fates), r.Cells, counts[rejected], counts[dropped], counts[outranked])
	return err
}

// WriteBest writes a suite file that measures the best cell.
func (r *SearchReport) WriteBest(w io.Writer) error {
	suite, err := r.study.Suite.Only(r.winner)
	if err == nil {
		_, err = fmt.Fprintf(w, "# %s\n%s", r.Answer(), suite)
	}
	return err
}

// Summary is the final as a run, for the warehouse to keep beside the trials.
func (r *SearchReport) Summary() result.Run {
	run := result.Run{Suite: r.Suite, Environment: map[string]string{"tune:clear": strconv.FormatBool(r.Clear)}}
	for _, f := range r.Finalists {
		run.Results = append(run.Results, result.Result{Series: result.Series{Benchmark: "tune/" + r.Suite, Params: f.Params, Metric: r.Metric},
			Unit: r.Unit, Better: r.Better, Outcome: result.OK, Message: string(f.Fate), Value: &f.Value, Samples: f.Values})
	}
	return run
}

package listing

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"gatehouse/baselines"
	"gatehouse/cmd/internal/history"
	"gatehouse/internal/display"
	"gatehouse/warehouse/result"
)

// move is a step of one series, and of so many more of its benchmark that moved less at the same run.
type move struct {
	baselines.Step
	of   *history.Standing
	more int
}

// steps lists those of one testbed, open ones first.
func steps(w io.Writer, standings []history.Standing) error {
	moves, names := movesOf(standings), display.NewNames()
	if len(moves) == 0 {
		return nil
	}
	for _, s := range standings {
		names.Add(s.Testbed, s.Series)
	}
	var rows [][]any
	open, bisectable := 0, false
	for _, m := range moves {
		name, commits := names.InProse(m.of.Testbed, m.of.Series), "not recorded"
		if m.more > 0 {
			name += fmt.Sprintf(", and %d more", m.more)
		}
		change := display.Value(m.Before, m.of.Unit) + " → " + display.Value(m.After, m.of.Unit)
		if m.Percent != nil {
			change += fmt.Sprintf(" (%+g%%)", math.Round(*m.Percent*10)/10)
		}
		recorded := m.LastBefore != "" && m.FirstAfter != ""
		if recorded {
			commits = result.ShortCommit(m.LastBefore) + ".." + result.ShortCommit(m.FirstAfter)
		}
		if m.State == baselines.Open {
			open, bisectable = open+1, bisectable || recorded && m.LastBefore != m.FirstAfter
		}
		rows = append(rows, []any{string(m.State), name, change, commits, m.Time.Format(time.DateOnly), baselines.DescribeChanges(m.of.ChangedWith[m.Index])})
	}
	fmt.Fprintf(w, "\nSteps on main: %s\n\n", display.Count(open, "open regression", "open regressions"))
	err := display.WriteTable(w, "table", []string{"state", "series", "change", "commits", "date", "changed with it"}, rows)
	if open > 0 {
		fmt.Fprintln(w, "\n`gatehouse baseline accept` closes one that was intended.")
	}
	if bisectable {
		fmt.Fprintln(w, "`gatehouse bisect BENCHMARK` finds the commit.")
	}
	return err
}

// movesOf has the open ones first, and then the newest.
func movesOf(standings []history.Standing) (moves []move) {
	size := func(step baselines.Step) float64 { return math.Abs(*cmp.Or(step.Percent, new(0.0))) }
	places := map[[5]string]int{}
	for i := range standings {
		s := &standings[i]
		for _, step := range s.Steps {
			key := [5]string{s.Benchmark, step.LastBefore, step.FirstAfter, step.Time.String(), string(step.State)}
			if at, known := places[key]; !known {
				places[key], moves = len(moves), append(moves, move{Step: step, of: s})
			} else {
				moves[at].more++
				if size(step) > size(moves[at].Step) {
					moves[at].Step, moves[at].of = step, s
				}
			}
		}
	}
	settled := func(m move) int {
		if m.State == baselines.Open {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(moves, func(a, b move) int { return cmp.Or(settled(a)-settled(b), b.Time.Compare(a.Time)) })
	return moves
}

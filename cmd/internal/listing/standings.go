// Package listing words, for a terminal, the answers that are not verdicts.
package listing

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"gatehouse/baselines/fitting"
	"gatehouse/cmd/internal/history"
	"gatehouse/internal/display"
	"gatehouse/warehouse/result"
)

// Standings lists each testbed's baselines, then the steps on main, open ones first.
func Standings(w io.Writer, standings []history.Standing) error {
	for len(standings) > 0 {
		testbed := standings[0].Testbed
		end := slices.IndexFunc(standings, func(s history.Standing) bool { return s.Testbed != testbed })
		if end < 0 {
			end = len(standings)
		}
		how := "at or before this commit's base"
		if standings[0].ByTime {
			how = "picked by time, for lack of git history"
		}
		fmt.Fprintf(w, "%s: mainline runs %s\n\n", display.Clean(testbed), how)
		if err := errors.Join(levels(w, standings[:end]), steps(w, standings[:end])); err != nil {
			return err
		}
		if standings = standings[end:]; len(standings) > 0 {
			fmt.Fprintln(w)
		}
	}
	return nil
}

func levels(w io.Writer, standings []history.Standing) error {
	var rows [][]any
	for _, s := range standings {
		why := []string{display.Count(s.LevelRuns, "run", "runs")}
		if s.FirstCommit != "" && s.LastCommit != "" {
			why[0] += ", " + strings.Join(slices.Compact([]string{result.ShortCommit(s.FirstCommit), result.ShortCommit(s.LastCommit)}), " to ")
		}
		if s.Pinned != "" {
			why[0] = fmt.Sprintf("pinned at %s; main is at %s", result.ShortCommit(s.Pinned), display.Value(s.Level, s.Unit))
		}
		if s.DisturbedRuns > 0 {
			why = append(why, display.Count(s.DisturbedRuns, "disturbed run", "disturbed runs")+" left out")
		}
		if s.AlwaysDisturbed {
			why = append(why, "its runners are never quiet")
		}
		if s.Drift != nil {
			why = append(why, fmt.Sprintf("drifted %+.3g%% since %s", *s.Drift, result.ShortCommit(s.DriftSince)))
		}
		if !s.MutedUntil.IsZero() {
			why = append(why, "muted until "+s.MutedUntil.Format(time.DateOnly))
		}
		if s.Better == "" {
			why = append(why, `not gated: set "better"`)
		}
		noise := fmt.Sprintf("%.2g%% over %s", min(s.Noise, 99), display.Count(s.NoiseRuns, "run", "runs"))
		if s.NoiseRuns < fitting.ThinBelow {
			noise += ", partly assumed"
		}
		rows = append(rows, []any{s.Series.String(), display.Value(s.Baseline, s.Unit), noise, strings.Join(why, "; ")})
	}
	return display.WriteTable(w, "table", []string{"series", "baseline", "noise", "from"}, rows)
}

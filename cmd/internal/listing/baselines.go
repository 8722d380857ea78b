// Package listing words, for a terminal, the answers that are not verdicts.
package listing

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"gatehouse/baselines"
	"gatehouse/cmd/internal/history"
	"gatehouse/cmd/internal/tables"
	"gatehouse/internal/fitting"
	"gatehouse/internal/spelling"
	"gatehouse/internal/summary"
	"gatehouse/internal/units"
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
		fmt.Fprintf(w, "%s: mainline runs %s\n\n", summary.Clean(testbed), how)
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
		why := []string{fmt.Sprintf("%s, %.7s to %.7s", spelling.Count(s.LevelRuns, "run", "runs"), s.First, s.Last)}
		if s.Pinned != "" {
			why[0] = fmt.Sprintf("pinned at %.7s; main is at %s", s.Pinned, units.Format(s.Level, s.Unit))
		}
		if s.Disturbed > 0 {
			why = append(why, spelling.Count(s.Disturbed, "disturbed run", "disturbed runs")+" left out")
		}
		if s.AlwaysDisturbed {
			why = append(why, "its runners are never quiet")
		}
		if s.Drift != nil {
			why = append(why, fmt.Sprintf("drifted %+.3g%% since %.12s", *s.Drift, s.DriftSince))
		}
		if !s.MutedUntil.IsZero() {
			why = append(why, "muted until "+s.MutedUntil.Format(time.DateOnly))
		}
		if s.Better == "" {
			why = append(why, `not gated: set "better"`)
		}
		noise := fmt.Sprintf("%.2g%% over %s", min(s.Noise, 99), spelling.Count(s.NoiseRuns, "run", "runs"))
		if s.NoiseRuns < fitting.ThinBelow {
			noise += ", partly assumed"
		}
		rows = append(rows, []any{s.Series.String(), units.Format(s.Baseline, s.Unit), noise, strings.Join(why, "; ")})
	}
	return tables.Write(w, "table", []string{"series", "baseline", "noise", "from"}, rows)
}

func steps(w io.Writer, standings []history.Standing) error {
	var open, others [][]any
	for _, s := range standings {
		for _, step := range slices.Backward(s.Steps) {
			change := units.Format(step.Before, s.Unit) + " → " + units.Format(step.After, s.Unit)
			if step.Percent != nil {
				change += fmt.Sprintf(" (%+g%%)", math.Round(*step.Percent*10)/10)
			}
			row := []any{string(step.State), s.Series.String(), change, fmt.Sprintf("%.10s..%.10s", step.LastBefore, step.FirstAfter), step.Time.Format(time.DateOnly)}
			if step.State == baselines.Open {
				open = append(open, row)
			} else {
				others = append(others, row)
			}
		}
	}
	if len(open)+len(others) == 0 {
		return nil
	}
	fmt.Fprintf(w, "\nSteps on main: %s\n\n", spelling.Count(len(open), "open regression", "open regressions"))
	err := tables.Write(w, "table", []string{"state", "series", "change", "commits", "date"}, append(open, others...))
	if len(open) > 0 {
		fmt.Fprintln(w, "\n`gatehouse bisect BENCHMARK` finds the commit, and `gatehouse baseline accept` closes one that was intended.")
	}
	return err
}

// Decisions lists the decisions in the order made.
func Decisions(w io.Writer, decisions []history.Recorded) error {
	var rows [][]any
	for _, d := range decisions {
		series := result.Series{Benchmark: cmp.Or(d.Benchmark, "*"), Params: d.Params, Metric: d.Metric}.String()
		what := map[result.DecisionKind]string{
			result.Pin:     fmt.Sprintf("%s at %.12s", series, d.Commit),
			result.Accept:  fmt.Sprintf("%s up to %g%%", series, d.Percent),
			result.Mute:    series + " until " + d.Until.Format(time.DateOnly),
			result.Exclude: history.Excluded(d.Decision),
			result.Rename:  d.Benchmark + " to " + d.NewName,
			result.Undo:    d.Undoes,
		}[d.Kind]
		if d.PullRequest != 0 {
			what += fmt.Sprintf(" in pull request %d", d.PullRequest)
		}
		if d.Testbed != "" {
			what += " on " + d.Testbed
		}
		if !d.InForce && d.Kind != result.Undo {
			what += " (undone)"
		}
		rows = append(rows, []any{d.ID, d.Time.Format("2006-01-02 15:04"), d.Author, string(d.Kind) + " " + what, d.Reason})
	}
	return tables.Write(w, "table", []string{"id", "time (UTC)", "by", "decision", "reason"}, rows)
}

package history

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"gatehouse/baselines"
	"gatehouse/baselines/fitting"
	"gatehouse/gate/render"
	"gatehouse/internal/display"
	"gatehouse/warehouse/result"
)

// WriteAccount lists each testbed's baselines, then main's events, open ones first, and the decisions behind them.
func (h *Main) WriteAccount(w io.Writer, account *baselines.Account) error {
	for rest := account.Standings; len(rest) > 0; {
		testbed := rest[0].Testbed
		end := slices.IndexFunc(rest, func(s *baselines.Standing) bool { return s.Testbed != testbed })
		if end < 0 {
			end = len(rest)
		}
		how := "at or before this commit's base"
		if rest[0].ByTime {
			how = "picked by time, for lack of git history"
		}
		// Where all have stopped, it is said once.
		stopped := !slices.ContainsFunc(rest[:end], func(s *baselines.Standing) bool { return !s.Silent || !s.Past.Current || s.Past.Broken })
		if stopped {
			last := slices.MaxFunc(rest[:end], func(a, b *baselines.Standing) int { return a.LastTime.Compare(b.LastTime) })
			how += "; silent since " + last.LastTime.UTC().Format(time.DateOnly)
		}
		fmt.Fprintf(w, "%s: mainline runs %s\n\n", display.Clean(testbed), how)
		if err := writeLevels(w, rest[:end], stopped); err != nil {
			return err
		}
		if rest = rest[end:]; len(rest) > 0 {
			fmt.Fprintln(w)
		}
	}
	return errors.Join(writeEvents(w, account, render.MainlineOf(account, h.policy, "")), writeDecided(w, account))
}

func writeLevels(w io.Writer, standings []*baselines.Standing, stopped bool) error {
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
			why = append(why, fmt.Sprintf("drifted %s%% since %s", display.Signed(*s.Drift), result.ShortCommit(s.DriftSince)))
		}
		if !s.MutedUntil.IsZero() {
			why = append(why, "muted until "+s.MutedUntil.Format(time.DateOnly))
		}
		if s.Silent && !stopped {
			why = append(why, "silent since "+s.LastTime.UTC().Format(time.DateOnly))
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

// writeEvents has the open ones first, worst first, and then the others, newest first.
func writeEvents(w io.Writer, account *baselines.Account, words render.Mainline) error {
	events, open := slices.Clone(account.Events), account.Open()
	if len(events) == 0 {
		return nil
	}
	slices.SortStableFunc(events[len(open):], func(a, b baselines.Event) int { return b.Time.Compare(a.Time) })
	names := display.NewNames()
	for _, s := range account.Standings {
		names.Add(s.Testbed, s.Series)
	}
	var rows [][]any
	for _, e := range events {
		rows = append(rows, eventRow(e, names, words.Move(e.Move)))
	}
	bisectable := slices.ContainsFunc(open, func(e baselines.Event) bool {
		return e.LastBefore != "" && e.FirstAfter != "" && e.LastBefore != e.FirstAfter
	})
	fmt.Fprintf(w, "\nSteps on main: %s\n\n", display.Count(len(open), "open regression", "open regressions"))
	err := display.WriteTable(w, "table", []string{"state", "series", "change", "commits", "date", "changed with it", "since then"}, rows)
	if len(open) > 0 {
		fmt.Fprintln(w, "\n`gatehouse baseline accept` closes one that was intended.")
	}
	if bisectable {
		fmt.Fprintln(w, "`gatehouse bisect BENCHMARK` finds the commit.")
	}
	return err
}

func eventRow(e baselines.Event, names display.Names, said render.MoveWords) []any {
	name, commits := names.InProse(e.Of.Testbed, e.Of.Series), "not recorded"
	if len(e.Moves) > 1 {
		name += ", " + strings.Replace(render.Others(e), " series", "", 1)
	}
	if e.LastBefore != "" && e.FirstAfter != "" {
		commits = said.Commits
	}
	outcome := ""
	if e.Fix != nil {
		outcome = joined(" at ", "fixed on "+e.Fix.Time.UTC().Format(time.DateOnly), result.ShortCommit(e.Fix.FirstAfter))
	} else if said.Was != "" {
		outcome = said.Size + " remains"
	}
	return []any{string(e.State), name, said.Landed, commits, e.Time.UTC().Format(time.DateOnly), said.With, joined("; ", outcome, said.Decided, said.Silent)}
}

func joined(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

// writeDecided lists the decisions that bear on the account's series, and every exclusion.
func writeDecided(w io.Writer, account *baselines.Account) error {
	bearing := map[string]bool{}
	for _, s := range account.Standings {
		for _, d := range s.Decisions {
			bearing[d.ID] = true
		}
	}
	var decisions []Recorded
	for _, d := range account.Decisions {
		if bearing[d.ID] || d.Kind == result.Exclude {
			decisions = append(decisions, Recorded{d, true})
		}
	}
	if len(decisions) == 0 {
		return nil
	}
	fmt.Fprint(w, "\nDecisions in force\n\n")
	return WriteDecisions(w, decisions)
}

package render

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"gatehouse/baselines"
	"gatehouse/gate"
	"gatehouse/internal/display"
)

// Mainline words the account of main, so that a terminal, a page and a webhook say the same of it.
type Mainline struct {
	Policy     gate.Policy
	Repository string // a web address, for links to commits; may be empty

	names display.Names
}

// MainlineOf learns what tells an account's series apart.
func MainlineOf(a *baselines.Account, policy gate.Policy, repository string) Mainline {
	m := Mainline{policy, repository, display.NewNames()}
	for _, s := range a.Standings {
		m.names.Add(s.Testbed, s.Series)
	}
	return m
}

func brief(text string) string { return display.Shorten(display.Clean(text), 120) }

// Name is a series as people read it, without its testbed.
func (m Mainline) Name(s *baselines.Standing) string {
	return brief(m.names.Row("", s.Series) + " " + display.Metric(s.Metric))
}

// SeveralTestbeds reports whether a series' testbed is worth naming.
func (m Mainline) SeveralTestbeds() bool { return len(m.names.Testbeds()) > 1 }

// MoveWords is a step of a series in clean text. Name, Testbed, Figures, Landed, Commits, With and Decided are users' text, or hold some.
type MoveWords struct {
	Name, Testbed string
	Size          string // what remains of it, such as "+14%"
	Was           string // "was +30%", if that is clearly more than remains
	Severity      gate.Severity
	Figures       string // "100 → 114 ms"
	Landed        string // the whole step, whatever remains of it: "100 → 130 ms (+30%)"
	Commits, Link string // empty where they are not recorded, or not on the web
	With          string // what changed in the environment
	Decided       string // "by maintainer (larger vocabulary)"
	Silent        string // "silent since 2026-01-31", if that leaves the step's state unknown
}

// Size is a step's, which has no percent if it is from zero.
func Size(percent *float64) string {
	if percent == nil {
		return "from zero"
	}
	text, _ := Change(&gate.Change{Percent: *percent})
	return text
}

// Move words one step.
func (m Mainline) Move(move baselines.Move) MoveWords {
	w := MoveWords{Name: m.Name(move.Of), Testbed: brief(move.Of.Testbed), Size: Size(cmp.Or(move.Remains, move.Percent)), With: baselines.DescribeChanges(move.With)}
	after := move.After
	if move.Remains != nil && move.Percent != nil {
		if after = move.RemainsAt; *move.Remains / *move.Percent < 0.9 {
			w.Was = "was " + Size(move.Percent)
		}
	}
	w.Figures = display.Figures(&move.Before, &after, move.Of.Unit, brief)
	w.Commits, w.Link = m.Commits(move.LastBefore, move.FirstAfter)
	whole := Size(move.Percent)
	if move.State != baselines.Improvement {
		w.Severity = m.Policy.SeverityOf(move)
	} else if move.Percent != nil {
		w.Size = display.Signed(*move.Percent) + "%" // which has no tier to be rounded within
		whole = w.Size
	}
	w.Landed = display.Figures(&move.Before, &move.After, move.Of.Unit, brief) + " (" + whole + ")"
	if move.Decision != nil {
		w.Decided = brief(display.WhoAndWhy(*move.Decision))
	}
	if move.Of.Silent && move.Stands() {
		w.Silent = "silent since " + move.Of.LastTime.UTC().Format(time.DateOnly)
	}
	return w
}

// Commits names the range after one commit and up to another, or the one commit that both are.
func (m Mainline) Commits(lastBefore, firstAfter string) (text, link string) {
	if lastBefore == firstAfter || lastBefore == "" || firstAfter == "" {
		return display.Commit(firstAfter, brief), display.CommitAddress(m.Repository, firstAfter)
	}
	return display.Commit(lastBefore, brief) + ".." + display.Commit(firstAfter, brief), display.RangeAddress(m.Repository, lastBefore, firstAfter)
}

// Others counts an event's series but for its lead: "and 9 more series (2 fixed)".
func Others(e baselines.Event) string {
	if len(e.Moves) < 2 {
		return ""
	}
	var states []string
	for _, state := range baselines.States {
		if n := len(e.In(state)); n > 0 && state != e.State {
			states = append(states, display.Number(n)+" "+string(state))
		}
	}
	text := "and " + display.Number(len(e.Moves)-1) + " more series"
	if states != nil {
		text += " (" + strings.Join(states, ", ") + ")"
	}
	return text
}

// Text says in a few lines how main stands: its open regressions, the newest first, and what may be one.
func (m Mainline) Text(a *baselines.Account) string {
	const mostListed = 10
	open := a.Open()
	lines := []string{"Main has no open regression."}
	if len(open) > 0 {
		lines[0] = "Main has " + display.Count(len(open), "open regression", "open regressions") + ":"
	}
	slices.SortStableFunc(open, func(a, b baselines.Event) int { return b.Time.Compare(a.Time) })
	list := func(events []baselines.Event) {
		for _, e := range events[:min(len(events), mostListed)] {
			lines = append(lines, m.eventLine(e))
		}
		if more := len(events) - mostListed; more > 0 {
			lines = append(lines, "- and "+display.Number(more)+" more, which `gatehouse baseline show` lists")
		}
	}
	list(open)
	if unconfirmed := slices.DeleteFunc(slices.Clone(a.Unconfirmed), func(e baselines.Event) bool { return e.State != baselines.Unconfirmed }); len(unconfirmed) > 0 {
		lines = append(lines, "Slower in the last run or two, which is too few to confirm:")
		list(unconfirmed)
	}
	lines = append(lines, m.setAside(a)...)
	if a.Unread > 0 {
		lines = append(lines, "This leaves out "+display.Count(a.Unread, "old run", "old runs")+" in the store, which `gatehouse baseline show` reads.")
	}
	return strings.Join(lines, "\n")
}

// setAside keeps a slowdown that only disturbed runs have seen from going unmentioned.
func (m Mainline) setAside(a *baselines.Account) []string {
	const mostListed = 3
	var lines []string
	count := 0
	for _, s := range a.Standings {
		percent, runs := s.SlowWhileDisturbed()
		if runs == 0 {
			continue
		}
		if count++; count <= mostListed {
			parts := []string{Size(&percent) + " " + m.Name(s), "the last " + display.Count(runs, "run", "runs")}
			if m.SeveralTestbeds() {
				parts = slices.Insert(parts, 1, brief(s.Testbed))
			}
			lines = append(lines, "- "+strings.Join(parts, Separator))
		}
	}
	if count == 0 {
		return nil
	}
	if count > mostListed {
		lines = append(lines, "- and "+display.Number(count-mostListed)+" more series")
	}
	return slices.Insert(lines, 0, "Slower in runs that were set aside as disturbed, so measure again on a quiet runner:")
}

func (m Mainline) eventLine(e baselines.Event) string {
	said := m.Move(e.Move)
	if !m.SeveralTestbeds() {
		said.Testbed = ""
	}
	parts := []string{strings.TrimSpace(said.Size + " " + said.Name + " " + Others(e)), said.Testbed, string(said.Severity), said.Figures,
		said.Commits, e.Time.UTC().Format(time.DateOnly), said.With, said.Silent}
	return "- " + strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), Separator)
}

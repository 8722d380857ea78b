// Package weekly words a week, so that the Markdown and the HTML differ in layout alone.
package weekly

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"gatehouse/baselines"
	"gatehouse/baselines/trends"
	"gatehouse/gate"
	"gatehouse/gate/render"
	"gatehouse/internal/display"
)

// Report is a week in words. Only its cells hold users' text.
type Report struct {
	Title    string
	Answer   string
	Detail   string // of the answer; may be empty
	Tone     render.Tone
	Activity string
	Tiles    []Tile
	Sections []Section
}

// Tile is a headline figure, which leads to the section with this ID.
type Tile struct {
	ID, Name, Figure, Note string
	Tone                   render.Tone
}

// Section is a table.
type Section struct {
	ID, Title string
	Note      string // how to read it
	Empty     string // said in its place
	Columns   []string
	Rows      [][]Cell
}

// Cell is clean text, with a second line.
type Cell struct {
	Text, Note string
	Aside      string // users' text, under the note
	Kind       Kind
	Link       string
	Tone       render.Tone
	Trend      []float64 // drawn in place of the text
}

// Kind says how far a cell's text can be trusted. Its note is always our own.
type Kind int

// Figures are ours but for their unit; Words and Names are users'.
const (
	Ours Kind = iota
	Figures
	Words
	Name
)

// Of words a week.
func Of(w *gate.Week) Report {
	r := Report{Title: "Performance from " + date(w.Start) + " to " + date(w.End), Activity: activity(w), Tiles: tiles(w),
		Sections: []Section{suites(w), regressions(w), accepted(w), improvements(w), drifts(w), noisiest(w), silences(w), gateSection(w)}}
	r.Answer, r.Detail, r.Tone = answer(w)
	return r
}

func date(t time.Time) string { return t.UTC().Format(time.DateOnly) }

// tally counts the week's regressions by state, and the older ones that are open.
func tally(w *gate.Week) (landed int, states []string, open, older int) {
	counts := map[baselines.StepState]int{}
	for _, c := range w.Regressions {
		if c.Time.After(w.Start) {
			landed, counts[c.State] = landed+1, counts[c.State]+1
		} else if c.State == baselines.Open {
			older++
		}
	}
	for _, state := range trends.States {
		if n := counts[state]; n > 0 {
			states = append(states, display.Number(n)+" "+string(state))
		}
	}
	return landed, states, counts[baselines.Open] + older, older
}

func answer(w *gate.Week) (text, detail string, tone render.Tone) {
	landed, states, open, _ := tally(w)
	text, tone = "No regression landed this week", render.Good
	switch {
	case w.Commits == 0:
		text, tone = "Main was not measured this week", render.Caution
	case landed > 0:
		text = display.Count(landed, "regression", "regressions") + " landed this week: " + strings.Join(states, ", ")
	case w.Followed == 0:
		text, tone = "Too few runs yet to tell how the week went", render.NoBaseline
	}
	if open > 0 {
		return display.Count(open, "open regression", "open regressions") + " on main", text + ".", render.Bad
	}
	unsettled := slices.ContainsFunc(w.Regressions, func(c trends.Change) bool { return toneOf(c.State) == render.Caution })
	if tone == render.Good && (unsettled || len(w.Drifts)+len(w.SilentSeries)+len(w.SilentRunners) > 0) {
		tone = render.Caution
	}
	return text, "", tone
}

func activity(w *gate.Week) string {
	text := "Main was measured at " + display.Count(w.Commits, "commit", "commits") + ". "
	g := w.Gate
	if g.Jobs == 0 {
		return text + "No verdict was stored."
	}
	text += fmt.Sprintf("The gate went red in %s of %s", display.Number(g.RedJobs), display.Count(g.Jobs, "job", "jobs"))
	if g.PullRequests > 0 {
		text += fmt.Sprintf(", on %s of %s", display.Number(g.RedPullRequests), display.Count(g.PullRequests, "pull request", "pull requests"))
	}
	if g.Suspects > 0 {
		text += fmt.Sprintf(". Measuring again cleared %s of %s", display.Number(g.Cleared), display.Count(g.Suspects, "suspect", "suspects"))
	}
	return text + "."
}

func tiles(w *gate.Week) []Tile {
	_, _, open, older := tally(w)
	counted := func(id, name string, n int, tone render.Tone, note string) Tile {
		if n == 0 {
			tone = ""
		}
		return Tile{id, name, display.Number(n), note, tone}
	}
	series := 0
	for _, s := range w.SilentSeries {
		series += s.Count
	}
	g := w.Gate
	return []Tile{
		counted("regressions", "Open regressions", open, render.Bad, display.Number(open-older)+" from this week"),
		counted("accepted", "Accepted", len(w.Accepted), "", "slowdowns"),
		counted("improvements", "Improvements", len(w.Improvements), render.Good, "this week"),
		counted("drift", "Drifting", len(w.Drifts), render.Caution, "slowly getting worse"),
		counted("silent", "Gone silent", series+len(w.SilentRunners), render.Caution,
			display.Number(series)+" series, "+display.Count(len(w.SilentRunners), "runner", "runners")),
		{ID: "gate", Name: "Gate went red", Figure: percent(g.RedJobs, g.Jobs), Note: display.Number(g.RedJobs) + " of " + display.Count(g.Jobs, "job", "jobs")},
		{ID: "gate", Name: "Suspects cleared", Figure: percent(g.Cleared, g.Suspects), Note: display.Number(g.Cleared) + " of " + display.Number(g.Suspects) + ", measured again"},
	}
}

const none = "–"

func percent(part, whole int) string {
	if whole == 0 {
		return none
	}
	return display.Percent(100 * float64(part) / float64(whole))
}

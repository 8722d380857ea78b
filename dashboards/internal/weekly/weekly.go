// Package weekly words a week, so that the Markdown and the HTML differ in layout alone.
package weekly

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"gatehouse/baselines"
	"gatehouse/gate"
	"gatehouse/gate/render"
	"gatehouse/internal/display"
	"gatehouse/warehouse/result"
)

// Report is a week in words. Only its cells hold users' text.
type Report struct {
	Title    string
	Answer   string
	Detail   string // of the answer; may be empty
	Tone     render.Tone
	Activity string
	// Highlights name the worst of the first sections, which have the figures.
	Highlights []Highlight
	Tiles      []Tile
	Sections   []Section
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
	hasNews   bool   // in Empty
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

// Wording is a week with the means to word it.
type Wording struct {
	*gate.Week
	Main render.Mainline
}

// Of words a week. The repository is a web address, or empty.
func Of(week *gate.Week, repository string) Wording {
	return Wording{week, render.MainlineOf(week.Account, week.Policy, repository)}
}

// Report is all of it.
func (w Wording) Report() Report {
	r := Report{Title: w.Title(), Activity: w.activity(), Highlights: w.highlights(), Tiles: w.tiles(), Sections: []Section{w.landed(), w.older(), w.fixed(),
		w.accepted(), w.improvements(), w.suites(), w.drifts(), w.noisiest(), w.silences(), w.decisions(), w.gateSection()}}
	r.Answer, r.Detail, r.Tone = w.Answer()
	if !w.Main.SeveralTestbeds() {
		for i := range r.Sections {
			r.Sections[i].dropColumn("Testbed")
		}
	}
	return r
}

func (s *Section) dropColumn(name string) {
	if at := slices.Index(s.Columns, name); at >= 0 && s.ID != "suites" && s.ID != "silent" {
		s.Columns = slices.Delete(s.Columns, at, at+1)
		for i, row := range s.Rows {
			s.Rows[i] = slices.Delete(row, at, at+1)
		}
	}
}

// Title names the week's first day and its last.
func (w Wording) Title() string {
	return "Performance from " + date(w.Start.Add(time.Nanosecond)) + " to " + date(w.End)
}

func date(t time.Time) string { return t.UTC().Format(time.DateOnly) }

func seriesIn(events []baselines.Event) int {
	series := map[*baselines.Standing]bool{}
	for _, e := range events {
		for _, m := range e.Moves {
			series[m.Of] = series[m.Of] || m.State == e.State
		}
	}
	maps.DeleteFunc(series, func(_ *baselines.Standing, counts bool) bool { return !counts })
	return len(series)
}

func regressions(n int) string { return display.Count(n, "regression", "regressions") }

// Answer says how main stands and how the week went. It holds no users' text.
func (w Wording) Answer() (text, detail string, tone render.Tone) {
	text, tone = "No regression landed this week", render.Good
	switch {
	case w.Commits == 0 && !w.LastMeasured.IsZero():
		text, tone = "Main was not measured this week, nor since "+date(w.LastMeasured), render.Caution
	case w.Commits == 0:
		text, tone = "Main was not measured this week", render.Caution
	case len(w.Landed) > 0:
		text = regressions(len(w.Landed)) + " landed this week: " + w.landedStates()
	case w.Followed == 0:
		text, tone = "Too few runs yet to tell how the week went", render.NoBaseline
	}
	if len(w.Fixed) > 0 {
		detail = "Fixes reached " + regressions(len(w.Fixed)) + ", in " + display.Number(seriesIn(w.Fixed)) + " series."
	}
	if open := len(w.Account.Open()); open > 0 {
		return display.Count(open, "open regression", "open regressions") + " on main", strings.TrimSpace(text + ". " + detail), render.Bad
	}
	unsettled := slices.ContainsFunc(slices.Concat(w.Landed, w.Older), func(e baselines.Event) bool { return toneOf(e.State) == render.Caution })
	if tone == render.Good && (unsettled || len(w.Drifting)+len(w.Silent) > 0) {
		tone = render.Caution
	}
	return text, detail, tone
}

func (w Wording) landedStates() string {
	counts := map[baselines.StepState]int{}
	for _, e := range w.Landed {
		counts[e.State]++
	}
	var states []string
	for _, state := range baselines.States {
		if n := counts[state]; n > 0 {
			states = append(states, display.Number(n)+" "+string(state))
		}
	}
	return strings.Join(states, ", ")
}

// unlessUnknown keeps a week without results from passing for a good one.
func (w Wording) unlessUnknown(allIsWell string) string {
	switch {
	case w.Commits == 0:
		return "Nothing is known, since main was not measured this week."
	case w.Followed == 0:
		return "There are too few runs on main to tell. A step takes three on each side."
	}
	return allIsWell
}

func (w Wording) activity() string {
	text := "Main was measured at " + display.Count(w.Commits, "commit", "commits") + ". "
	hasNoCommit := func(run result.Run) bool { return run.Commit == "" && run.Time.After(w.Start) }
	if slices.ContainsFunc(w.Account.Baselines, func(b *baselines.Baseline) bool { return slices.ContainsFunc(b.Runs, hasNoCommit) }) {
		text = "Main was measured " + display.Count(w.Commits, "time", "times") + ". "
	}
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

func (w Wording) tiles() []Tile {
	counted := func(id, name string, n int, tone render.Tone, note string) Tile {
		if n == 0 {
			tone = ""
		}
		return Tile{id, name, display.Number(n), note, tone}
	}
	events := func(id, name string, all []baselines.Event, tone render.Tone) Tile {
		return counted(id, name, len(all), tone, "in "+display.Number(seriesIn(all))+" series")
	}
	series, runners := 0, 0
	for _, s := range w.Silent {
		if series += len(s.Series); s.Series == nil {
			runners++
		}
	}
	tiles := []Tile{
		events("regressions", "Open regressions", w.Account.Open(), render.Bad),
		events("fixed", "Fixed", w.Fixed, render.Good),
		counted("accepted", "Accepted", len(w.Accepted), "", "slowdowns"),
		events("improvements", "Improvements", w.Improvements, render.Good),
		counted("drift", "Drifting", len(w.Drifting), render.Caution, "slowly getting worse"),
		counted("silent", "Gone silent", series+runners, render.Caution, display.Number(series)+" series, "+display.Count(runners, "runner", "runners")),
	}
	if g := w.Gate; g.Jobs > 0 {
		tiles = append(tiles, Tile{ID: "gate", Name: "Gate went red", Figure: percent(g.RedJobs, g.Jobs), Note: display.Number(g.RedJobs) + " of " + display.Count(g.Jobs, "job", "jobs")})
	}
	return tiles
}

const none = "–"

func percent(part, whole int) string {
	if whole == 0 {
		return none
	}
	return display.Percent(100 * float64(part) / float64(whole))
}

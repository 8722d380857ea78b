package weekly

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"gatehouse/baselines"
	"gatehouse/baselines/trends"
	"gatehouse/gate"
	"gatehouse/gate/render"
	"gatehouse/internal/display"
	"gatehouse/warehouse/result"
)

func plain(text string) string { return display.Shorten(display.Clean(text), 120) }

func words(text string) Cell { return Cell{Text: plain(text), Kind: Words} }

// SuiteName names the runs that belong to no suite too.
func SuiteName(name string) string { return cmp.Or(plain(name), "(no suite)") }

// named is the first of a benchmark's series, which stands for all.
func (w Wording) named(series []*baselines.Standing) Cell {
	cell := Cell{Text: w.Main.Name(series[0]), Kind: Name}
	if len(series) > 1 {
		cell.Note = "and " + display.Number(len(series)-1) + " more series"
	}
	return cell
}

func signed(percent *float64) string {
	if percent == nil {
		return none
	}
	return display.Signed(*percent) + "%"
}

func (w Wording) suites() Section {
	s := Section{ID: "suites", Title: "Trend by suite", Columns: []string{"Suite", "Testbed", "This week", "30 days", "90 days", "History, up is better"},
		Note:  "Each figure is the geometric mean over a suite’s gated series, so one regression in a large suite hardly shows here.",
		Empty: "No gated series was measured on main in the last 30 days. gatehouse ci stores main’s runs on each push."}
	for _, suite := range w.Suites {
		row := []Cell{{Text: SuiteName(suite.Name), Kind: Name, Note: display.Number(suite.Series) + " series"}, words(suite.Testbed)}
		for i, trend := range suite.Changes {
			switch {
			case trend == nil && w.End.Sub(suite.Last) >= time.Duration(trends.Spans[i])*24*time.Hour:
				row = append(row, Cell{Text: "not measured", Tone: render.Caution})
			case trend == nil:
				row = append(row, Cell{Text: none})
			case trend.Steady:
				row = append(row, Cell{Text: "steady"})
			case trend.Worse > 0:
				row = append(row, Cell{Text: display.Percent(trend.Worse) + " worse", Tone: render.Bad})
			default:
				row = append(row, Cell{Text: display.Percent(-trend.Worse) + " better", Tone: render.Good})
			}
		}
		s.Rows = append(s.Rows, append(row, Cell{Trend: display.Heights(suite.Gains, leastGainSpan)}))
	}
	return s
}

const leastGainSpan = 10 // percent

func toneOf(state baselines.StepState) render.Tone {
	return map[baselines.StepState]render.Tone{baselines.Open: render.Bad, baselines.Fixed: render.Good,
		baselines.Improvement: render.Good, baselines.Unconfirmed: render.Caution, baselines.Muted: render.Caution}[state]
}

func (w Wording) commits(lastBefore, firstAfter string) Cell {
	text, link := w.Main.Commits(lastBefore, firstAfter)
	switch {
	case text == "":
		return Cell{Text: "commits not recorded"}
	case lastBefore == firstAfter:
		return Cell{Text: text, Kind: Name, Link: link, Note: "no change of code"}
	}
	return Cell{Text: text, Kind: Name, Link: link}
}

var eventColumns = []string{"Series", "Testbed", "Change", "Before → after", "Commits", "Landed"}

func (w Wording) eventCells(e baselines.Event) []Cell {
	said, commits := w.Main.Move(e.Move), w.commits(e.LastBefore, e.FirstAfter)
	commits.Aside = said.With
	size := Cell{Text: said.Size, Note: strings.TrimSuffix(string(said.Severity)+", "+said.Was, ", ")}
	if e.State == baselines.Improvement {
		size.Tone = render.Good
	}
	return []Cell{{Text: said.Name, Kind: Name, Note: render.Others(e), Aside: w.nextWorst(e)}, words(said.Testbed), size, {Text: said.Figures, Kind: Figures}, commits, {Text: date(e.Time)}}
}

// nextWorst names a few of the series that share their lead's state.
func (w Wording) nextWorst(e baselines.Event) string {
	const most = 3
	var names []string
	for _, m := range e.Moves[1:min(len(e.Moves), 1+most)] {
		if said := w.Main.Move(m); m.State == e.State && m.Of.Testbed == e.Of.Testbed {
			names = append(names, said.Name+" "+said.Size)
		} else if m.State == e.State {
			names = append(names, said.Name+" on "+said.Testbed+" "+said.Size)
		}
	}
	return strings.Join(names, ", ")
}

func (w Wording) withStates(s Section, events []baselines.Event) Section {
	s.Columns = append([]string{"State"}, eventColumns...)
	for _, e := range events {
		said := w.Main.Move(e.Move)
		state := Cell{Text: string(e.State), Tone: toneOf(e.State), Note: said.Silent, Aside: said.Decided}
		if e.Fix != nil {
			state.Note = "on " + date(e.Fix.Time)
		} else if !e.Time.After(w.Start) {
			state.Note = strings.TrimSuffix("for "+days(w.End.Sub(e.Time))+", "+said.Silent, ", ")
		}
		s.Rows = append(s.Rows, append([]Cell{state}, w.eventCells(e)...))
	}
	return s
}

func (w Wording) landed() Section {
	return w.withStates(Section{ID: "regressions", Title: "Regressions of this week", Empty: w.unlessUnknown("None landed this week."),
		Note: "Series that moved at the same commits are one regression, led by its worst. An unconfirmed one is in the last run or two only."}, w.Landed)
}

func (w Wording) older() Section {
	return w.withStates(Section{ID: "older", Title: "Earlier regressions", Empty: "None is left from earlier weeks.",
		Note: "A regression is open until it is fixed or accepted. Its change is what remains of it."}, w.Older)
}

func (w Wording) fixed() Section {
	s := Section{ID: "fixed", Title: "Fixed regressions", Columns: slices.Concat(eventColumns, []string{"Fixed by"}),
		Note: "The series that recovered this week, whenever they got slower.", Empty: "None was fixed this week."}
	for _, e := range w.Fixed {
		fix := w.commits(e.Fix.LastBefore, e.Fix.FirstAfter)
		fix.Note = "on " + date(e.Fix.Time)
		s.Rows = append(s.Rows, append(w.eventCells(e), fix))
	}
	return s
}

func (w Wording) accepted() Section {
	s := Section{ID: "accepted", Title: "Accepted slowdowns", Columns: []string{"Series", "Up to", "On main", "Reason", "By", "Accepted"},
		Note: "Those that were accepted this week, or that landed this week.", Empty: "None was accepted this week."}
	for _, a := range w.Accepted {
		landed := Cell{Text: "not seen yet"}
		if len(a.Moves) > 0 {
			worst := a.Moves[0]
			if landed = (Cell{Text: w.Main.Move(worst).Size, Note: "since " + date(worst.Time)}); worst.Fix != nil {
				landed.Note = "until " + date(worst.Fix.Time)
			}
		}
		when := Cell{Text: date(a.Time)}
		if in := pullRequest(w.Main.Repository, a); in.Text != "" {
			when.Note, when.Link = "in "+in.Text, in.Link
		}
		s.Rows = append(s.Rows, []Cell{w.acceptedName(a), {Text: display.Percent(a.Percent)}, landed, words(a.Reason), words(a.Author), when})
	}
	return s
}

func (w Wording) acceptedName(a trends.Acceptance) Cell {
	switch {
	case len(a.Moves) > 0:
		return Cell{Text: w.Main.Name(a.Moves[0].Of), Kind: Name, Note: render.Others(baselines.Event{Move: a.Moves[0], Moves: a.Moves})}
	case a.Benchmark != "":
		return Cell{Text: plain(result.Series{Benchmark: a.Benchmark, Params: a.Params, Metric: a.Metric}.String()), Kind: Name}
	}
	return w.named(a.Series)
}

func pullRequest(repository string, a trends.Acceptance) Cell {
	if a.PullRequest <= 0 {
		return Cell{}
	}
	number := strconv.Itoa(a.PullRequest)
	return Cell{Text: "pull request " + number, Link: display.Address(repository, "/pull/"+number)}
}

func days(d time.Duration) string {
	return display.Count(int(math.Round(d.Hours()/24)), "day", "days")
}

func (w Wording) improvements() Section {
	s := Section{ID: "improvements", Title: "Improvements", Columns: slices.Clone(eventColumns),
		Note: "The fix of a regression is not counted as one.", Empty: "None landed this week."}
	for _, e := range w.Improvements {
		s.Rows = append(s.Rows, w.eventCells(e))
	}
	return s
}

func (w Wording) drifts() Section {
	s := Section{ID: "drift", Title: "Slow drift", Columns: []string{"Series", "Testbed", "30 days", "90 days"},
		Note:  "Changes for the worse that no single commit made. The 30- and 90-day figures leave out the steps.",
		Empty: w.unlessUnknown("No series has crept by half its threshold over 30 or 90 days.")}
	anchored := slices.ContainsFunc(w.Drifting, func(alike []*baselines.Standing) bool { return alike[0].Creep.Anchored != nil })
	if anchored {
		s.Columns = append(s.Columns, "In all", "Since the pin or tag")
	}
	for _, alike := range w.Drifting {
		d := alike[0].Creep
		row := []Cell{w.named(alike), words(alike[0].Testbed), {Text: signed(d.Month)}, {Text: signed(d.Quarter)}}
		if d.Anchored != nil {
			row = append(row, Cell{Text: signed(&d.Anchored.Percent)}, Cell{Text: display.Commit(d.Anchored.Since.Name, plain), Kind: Name})
		} else if anchored {
			row = append(row, Cell{Text: none}, Cell{Text: none})
		}
		s.Rows = append(s.Rows, row)
	}
	return s
}

func (w Wording) noisiest() Section {
	s := Section{ID: "noise", Title: "Noisiest benchmarks", Columns: []string{"Series", "Testbed", "Noise", "Smallest change it can show", "Threshold"},
		Note:  "Noise is the standard deviation from run to run, of each benchmark’s noisiest series.",
		Empty: w.unlessUnknown("No series with five runs or more varies from run to run.")}
	for _, alike := range w.Noisiest {
		n := alike[0]
		smallest := Cell{Text: display.Percent(n.Detectable())}
		if n.Detectable() > n.Threshold {
			smallest.Tone = render.Caution
		}
		s.Rows = append(s.Rows, []Cell{w.named(alike[:1]), words(n.Testbed), {Text: display.Percent(n.Noise)}, smallest, {Text: display.Percent(n.Threshold)}})
	}
	return s
}

func (w Wording) silences() Section {
	s := Section{ID: "silent", Title: "Gone silent", Columns: []string{"What", "Name", "Testbed", "Last result"},
		Note:  "What fails on main, or has been away for twice its usual pause. Nothing guards a series while it is silent.",
		Empty: "Every series and every runner reported as usual."}
	if n := len(w.Retired); n > 0 {
		retired := " Main has gone on for over 30 days without " + display.Count(n, "benchmark, suite or runner, which counts", "benchmarks, suites or runners, which count") + " as retired."
		s.Note, s.Empty, s.hasNews = s.Note+retired, "Nothing has gone silent lately."+retired, w.Commits > 0
	}
	if w.Commits == 0 {
		s.Empty = w.unlessUnknown("")
	}
	for _, gone := range w.Silent {
		what := map[trends.SilenceKind]string{trends.Failing: "series fails", trends.Absent: "series", trends.WholeSuite: "whole suite",
			trends.Host: "runner", trends.WholeTestbed: "whole testbed"}[gone.Kind]
		name := Cell{Text: plain(gone.Name), Kind: Name}
		if gone.Kind == trends.WholeSuite {
			name.Text, name.Note = SuiteName(gone.Name), display.Number(len(gone.Series))+" series"
		} else if gone.Series != nil {
			name = w.named(gone.Series)
		}
		s.Rows = append(s.Rows, []Cell{{Text: what, Tone: render.Caution}, name, words(gone.Testbed), {Text: date(gone.Last), Note: days(w.End.Sub(gone.Last)) + " ago"}})
	}
	return s
}

func (w Wording) decisions() Section {
	s := Section{ID: "decisions", Title: "Other decisions", Columns: []string{"Decision", "Reason", "By", "Made"},
		Note: "This week’s renames and exclusions, and the mutes and pins that hold.", Empty: "None was made this week, and nothing is muted or pinned."}
	for _, d := range w.Decisions {
		s.Rows = append(s.Rows, []Cell{{Text: plain(display.Decision(*d)), Kind: Name}, words(d.Reason), words(d.Author), {Text: date(d.Time)}})
	}
	return s
}

func (w Wording) gateSection() Section {
	s := Section{ID: "gate", Title: "The gate", Columns: []string{"", "This week", "The week before"},
		Note:  "A suspect is a series that looked worse in its first measurement. Forks’ jobs are not stored, and so not counted.",
		Empty: "No verdict was stored in these two weeks. gatehouse ci stores one for each pull request’s job."}
	if w.Gate.Jobs+w.GateBefore.Jobs == 0 {
		return s
	}
	add := func(name string, figures func(gate.JobCounts) (part, whole int)) {
		row := []Cell{{Text: name}}
		for _, g := range []gate.JobCounts{w.Gate, w.GateBefore} {
			cell := Cell{Text: none}
			if part, whole := figures(g); whole > 0 {
				cell.Text = fmt.Sprintf("%s of %s (%s)", display.Number(part), display.Number(whole), percent(part, whole))
			}
			row = append(row, cell)
		}
		s.Rows = append(s.Rows, row)
	}
	add("Jobs that went red", func(g gate.JobCounts) (int, int) { return g.RedJobs, g.Jobs })
	if w.Gate.Undecided+w.GateBefore.Undecided > 0 {
		add("Red jobs that were undecided", func(g gate.JobCounts) (int, int) { return g.Undecided, g.RedJobs })
	}
	add("Pull requests that were red at least once", func(g gate.JobCounts) (int, int) { return g.RedPullRequests, g.PullRequests })
	add("Suspects that measuring again cleared", func(g gate.JobCounts) (int, int) { return g.Cleared, g.Suspects })
	add("Jobs that passed after clearing a suspect", func(g gate.JobCounts) (int, int) { return g.Spared, g.Jobs })
	return s
}

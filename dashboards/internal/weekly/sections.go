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

// SeriesName is a series as people read it.
func SeriesName(c *trends.History) string { return plain(c.Name + " " + display.Metric(c.Metric)) }

const ofThisBenchmark = " of this benchmark"

// named is one series that stands for so many.
func named(name string, count int) Cell {
	cell := Cell{Text: name, Kind: Name}
	if count > 1 {
		cell.Note = "and " + display.Number(count-1) + " more series" + ofThisBenchmark
	}
	return cell
}

func signed(percent *float64) string {
	if percent == nil {
		return none
	}
	return display.Signed(*percent) + "%"
}

func suites(w *gate.Week) Section {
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
		trends.Unconfirmed: render.Caution, trends.Muted: render.Caution}[state]
}

func changeCells(w *gate.Week, c trends.Change) []Cell {
	commits := Cell{Text: display.Commit(c.LastBefore, plain) + ".." + display.Commit(c.FirstAfter, plain), Kind: Name,
		Link: display.RangeAddress(w.Repository, c.LastBefore, c.FirstAfter)}
	if c.FirstAfter == "" {
		commits = Cell{Text: "not recorded"}
	} else if c.LastBefore == c.FirstAfter {
		commits = Cell{Text: display.Commit(c.FirstAfter, plain), Kind: Name, Link: display.CommitAddress(w.Repository, c.FirstAfter), Note: "no change of code"}
	}
	commits.Aside = baselines.DescribeChanges(c.With)
	size := Cell{Text: signed(c.Percent), Note: string(w.Severity(c.Move))}
	if c.State == baselines.Improvement {
		size.Tone, size.Note = render.Good, ""
	} else if c.Percent != nil {
		size.Text, _ = render.Change(&gate.Change{Percent: *c.Percent}) // rounded within its severity
	}
	return []Cell{named(SeriesName(c.History), len(c.Moves)), words(c.Testbed), size,
		{Text: display.Figures(&c.Before, &c.After, c.Unit, plain), Kind: Figures}, commits, {Text: date(c.Time)}}
}

func regressions(w *gate.Week) Section {
	s := Section{ID: "regressions", Title: "Regressions on main", Columns: []string{"State", "Series", "Testbed", "Change", "Before → after", "Commits", "Landed"},
		Note:  "Those that landed or were fixed this week, then older ones that are still open. An unconfirmed one is in the last run or two only.",
		Empty: "None landed this week, and none is open."}
	if w.Followed == 0 {
		s.Empty = "There are too few runs on main to tell. A step takes three on each side."
	}
	for _, c := range w.Regressions {
		state := Cell{Text: string(c.State), Tone: toneOf(c.State)}
		if c.Fix != nil {
			state.Note = "on " + date(c.Fix.Time)
		} else if !c.Time.After(w.Start) {
			state.Note = "for " + days(w.End.Sub(c.Time))
		}
		if c.State == baselines.Accepted && c.Acceptance != nil {
			state.Aside = "by " + plain(c.Acceptance.Author)
		}
		s.Rows = append(s.Rows, append([]Cell{state}, changeCells(w, c)...))
	}
	return s
}

func accepted(w *gate.Week) Section {
	s := Section{ID: "accepted", Title: "Accepted slowdowns", Columns: []string{"Series", "Up to", "On main", "Reason", "By", "Accepted"},
		Note: "Those that were accepted this week, or that landed this week.", Empty: "None was accepted this week."}
	for _, a := range w.Accepted {
		name, landed := named(SeriesName(a.Histories[0]), len(a.Histories)), Cell{Text: "not seen yet"}
		if len(a.Moves) > 0 {
			worst := a.Moves[0]
			name, landed = named(SeriesName(worst.History), len(a.Moves)), Cell{Text: signed(worst.Percent), Note: "since " + date(worst.Time)}
			if worst.Fix != nil {
				landed.Note = "until " + date(worst.Fix.Time)
			}
		} else if a.Benchmark != "" {
			name = Cell{Text: plain(result.Series{Benchmark: a.Benchmark, Params: a.Params, Metric: a.Metric}.String()), Kind: Name}
		}
		if a.Benchmark == "" || strings.Contains(a.Benchmark, "*") {
			name.Note = strings.TrimSuffix(name.Note, ofThisBenchmark)
		}
		when := Cell{Text: date(a.Time)}
		if number := strconv.Itoa(a.PullRequest); a.PullRequest > 0 {
			when.Note, when.Link = "in pull request "+number, display.Address(w.Repository, "/pull/"+number)
		}
		s.Rows = append(s.Rows, []Cell{name, {Text: display.Percent(a.Percent)}, landed, words(a.Reason), words(a.Author), when})
	}
	return s
}

func days(d time.Duration) string {
	return display.Count(int(math.Round(d.Hours()/24)), "day", "days")
}

func improvements(w *gate.Week) Section {
	s := Section{ID: "improvements", Title: "Improvements", Columns: []string{"Series", "Testbed", "Change", "Before → after", "Commits", "Landed"},
		Note: "The fix of a regression is not counted as one.", Empty: "None landed this week."}
	for _, c := range w.Improvements {
		s.Rows = append(s.Rows, changeCells(w, c))
	}
	return s
}

func drifts(w *gate.Week) Section {
	s := Section{ID: "drift", Title: "Slow drift", Columns: []string{"Series", "Testbed", "30 days", "90 days"},
		Note:  "Changes for the worse that no single commit made. The 30- and 90-day figures leave out the steps.",
		Empty: "No series has crept by half its threshold over 30 or 90 days."}
	anchored := slices.ContainsFunc(w.Drifts, func(d trends.Drift) bool { return d.Anchored != nil })
	if anchored {
		s.Columns = append(s.Columns, "In all", "Since the pin or tag")
	}
	for _, d := range w.Drifts {
		row := []Cell{named(SeriesName(d.History), d.Count), words(d.Testbed), {Text: signed(d.Month)}, {Text: signed(d.Quarter)}}
		if d.Anchored != nil {
			row = append(row, Cell{Text: signed(&d.Anchored.Percent)}, Cell{Text: display.Commit(d.Anchored.Since.Name, plain), Kind: Name})
		} else if anchored {
			row = append(row, Cell{Text: none}, Cell{Text: none})
		}
		s.Rows = append(s.Rows, row)
	}
	return s
}

func noisiest(w *gate.Week) Section {
	s := Section{ID: "noise", Title: "Noisiest benchmarks", Columns: []string{"Series", "Testbed", "Noise", "Hides changes under", "Threshold"},
		Note:  "Noise is the standard deviation from run to run, of each benchmark’s noisiest series.",
		Empty: "No series with five runs or more varies from run to run."}
	for _, n := range w.Noisiest {
		hides := Cell{Text: display.Percent(n.Margin)}
		if n.Margin > n.Threshold {
			hides.Tone, hides.Note = render.Caution, "more than its threshold"
		}
		s.Rows = append(s.Rows, []Cell{named(SeriesName(n.History), 1), words(n.Testbed), {Text: display.Percent(n.Percent)}, hides, {Text: display.Percent(n.Threshold)}})
	}
	return s
}

func silences(w *gate.Week) Section {
	s := Section{ID: "silent", Title: "Gone silent", Columns: []string{"What", "Name", "Testbed", "Last result"},
		Note:  "What fails on main, or has been away for twice its usual pause. Nothing guards a series while it is silent.",
		Empty: "Every series and every runner reported as usual."}
	for _, gone := range slices.Concat(w.SilentRunners, w.SilentSeries) {
		what := map[trends.SilenceKind]string{trends.Failing: "series fails", trends.Absent: "series", trends.WholeSuite: "whole suite",
			trends.Host: "runner", trends.WholeTestbed: "whole testbed"}[gone.Kind]
		name := named(plain(strings.TrimSpace(gone.Name+" "+display.Metric(gone.Metric))), gone.Count)
		if gone.Kind == trends.WholeSuite {
			name.Text, name.Note = SuiteName(gone.Name), display.Number(gone.Count)+" series"
		}
		s.Rows = append(s.Rows, []Cell{{Text: what, Tone: render.Caution}, name, words(gone.Testbed), {Text: date(gone.Last), Note: days(w.End.Sub(gone.Last)) + " ago"}})
	}
	return s
}

func gateSection(w *gate.Week) Section {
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

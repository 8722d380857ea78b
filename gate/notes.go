package gate

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"gatehouse/baselines"
	"gatehouse/baselines/fitting"
	"gatehouse/internal/display"
	"gatehouse/internal/stats"
	"gatehouse/warehouse/result"
)

func (j *judge) note(code, format string, args ...any) {
	j.verdict.Notes = append(j.verdict.Notes, Note{code, fmt.Sprintf(format, args...)})
}

// noteSeries adds a note about the cases to which it applies. The format takes
// their number and a list of the first few, each with its detail.
func (j *judge) noteSeries(code, format string, cases []*seriesCase, applies func(*seriesCase) (detail string, ok bool)) {
	var described []string
	count := 0
	for _, c := range cases {
		detail, ok := applies(c)
		if !ok {
			continue
		}
		if count++; count <= mostListed {
			described = append(described, strings.TrimSpace(j.names().InProse(c.Testbed, c.Series)+" "+detail))
		}
	}
	if count > 0 {
		j.note(code, format, count, display.List(described, mostListed, count))
	}
}

func (j *judge) addNotes() {
	j.names = sync.OnceValue(func() display.Names {
		names := display.NewNames()
		for _, c := range slices.Concat(j.cases, j.ungated) {
			names.Add(c.Testbed, c.Series)
		}
		return names
	})
	if j.comparing {
		j.noteComparison()
	} else {
		for _, testbed := range j.verdict.Testbeds {
			j.noteBaseline(j.history[testbed])
		}
		j.noteHistories()
	}
	advice := "Measure again, or beside the base commit as `gatehouse ci` does."
	if j.Policy.RanSuites {
		advice = "Run the job again when the runner is quiet."
	}
	j.noteSeries("disturbed", "%d series looked worse while the runner was disturbed, so the change is neither blamed nor cleared: %s. "+advice,
		j.cases, func(c *seriesCase) (string, bool) {
			return "by " + display.Percent(c.worse), c.inconclusive && c.Status == Unstable && c.worse >= c.Threshold
		})
	j.noteReplacements()
	j.noteSeries("never_worked", "%d series did not work, and did not in the baseline either: %s.", j.cases, func(c *seriesCase) (string, bool) {
		return "", c.Value == nil && (c.Status == New || c.Status == Unstable)
	})
	j.noteSeries("few_samples", "%d series had fewer samples than min_samples asks for: %s.", j.cases, func(c *seriesCase) (string, bool) {
		return "", c.Spread.Samples > 1 && c.Spread.Samples < c.rule.MinSamples
	})
	j.noteSeries("variance", "The spread of samples rose in %d series: %s.", j.cases, riseInVariance)
	j.noteSeries("ungated", "%d series went ungated, because nothing says whether lower or higher is better: %s. "+
		`Set "better" in the results, or under "benchmarks" in gatehouse.yaml.`, j.ungated, func(*seriesCase) (string, bool) { return "", true })
}

func (j *judge) noteBaseline(b *baselines.Baseline) {
	// A commit of main is its own base, from which Behind counts.
	onMain := slices.ContainsFunc(j.Runs, func(run result.Run) bool { return run.Role == result.Mainline })
	switch {
	case len(b.Runs) == 0 && len(j.reference[b.Testbed].Runs) > 0:
	case len(b.Runs) == 0 && b.Unused.Judged:
		j.note("no_baseline", "These very results are stored on main, and cannot be their own baseline. The testbed %q has no earlier ones.%s", b.Testbed, whyUnused(b.Unused))
	case len(b.Runs) == 0:
		j.note("no_baseline", "There is no baseline for the testbed %q yet: it starts with the first run stored on the main branch.%s", b.Testbed, whyUnused(b.Unused))
	case b.ByTime && b.Shallow:
		j.note("shallow_clone", "This clone is shallow, so the baseline was picked by time and may hold commits that this change lacks. "+
			"Fetch the whole history (fetch-depth: 0).")
	case b.ByTime:
		j.note("by_time", "The baseline was picked by time, since there is no git history for its commits.")
	case len(j.reference[b.Testbed].Runs) > 0:
	case onMain && b.Behind > 1:
		j.note("base_not_measured", "The newest baseline run is %d commits before this one, and a change since then shows here too.", b.Behind)
	case !onMain && b.Behind > 0:
		j.note("base_not_measured", "The base commit has no run. The newest baseline run is %s before it, and a change since then shows here too.",
			display.Count(b.Behind, "commit", "commits"))
	}
}

func (j *judge) noteReplacements() {
	var commands []string
	j.noteSeries("replaced", "%d series had a similar one that is gone as its baseline, as after a rename: %s.", j.cases, func(c *seriesCase) (string, bool) {
		if c.Replaces == nil {
			return "", false
		}
		if command := "`" + baselines.RenameCommand(*c.Replaces, c.Series) + "`"; c.onMain && c.fit != nil && !slices.Contains(commands, command) {
			commands = append(commands, command)
		}
		if c.Replaces.Benchmark == c.Benchmark && c.Replaces.Metric == c.Metric {
			return "(its parameters changed)", true // which the name in prose may leave out
		}
		return "(was " + c.Replaces.String() + ")", true
	})
	if len(commands) > 0 {
		j.verdict.Notes[len(j.verdict.Notes)-1].Text += " To carry the history over, run " + listOf(commands) + "."
	}
}

func whyUnused(u baselines.Unused) (text string) {
	if len(u.Testbeds) > 0 {
		text += fmt.Sprintf(" Runs on other hardware (%s) are never compared with it.", listOf(u.Testbeds))
	}
	if u.NotBefore > 0 {
		text += fmt.Sprintf(" It has %s, but none at or before this change's base.", display.Count(u.NotBefore, "mainline run", "mainline runs"))
	}
	if len(u.Branches) > 0 {
		text += fmt.Sprintf(" It has %s on %s, not stored as mainline.", display.Count(u.NotMainline, "run", "runs"), listOf(u.Branches))
	}
	if u.Excluded > 0 {
		text += fmt.Sprintf(" It has %s on a host or card that is excluded: see `gatehouse baseline log`.", display.Count(u.Excluded, "mainline run", "mainline runs"))
	}
	return text
}

func (j *judge) noteHistories() {
	j.noteSeries("thin_history", "History is short: %d series had under five baseline runs, so the noise is partly assumed (%s). "+
		"Each run stored on main adds to it, and `gatehouse backfill` measures past commits.", j.cases,
		func(c *seriesCase) (string, bool) {
			return "", c.Basis == FromHistory && c.BaselineRuns < fitting.ThinBelow
		})
	j.noteSeries("cleared_by_base", "%d series looked regressed against history, but not against the base commit on this runner: %s.", j.cases,
		func(c *seriesCase) (string, bool) { return "", c.cleared })
	j.noteSeries("open_regression", "Main has an open regression in %d series, not from this change: %s. `gatehouse baseline show` lists them.", j.cases, j.openRegression)
	j.noteSeries("drift", "Main has drifted past the threshold in %d series: %s.", j.cases, drift)
}

func (j *judge) noteComparison() {
	j.noteSeries("within_run_noise", "%d series had only the noise within one run to go on (%s). Runs of the same code usually differ by more, "+
		"so these intervals are too narrow: give each side several runs.", j.cases, func(c *seriesCase) (string, bool) { return "", c.Basis == FromSamples })
	j.noteSeries("assumed_noise", "%d series had one value on a side, so the noise is partly assumed (%s).", j.cases, func(c *seriesCase) (string, bool) {
		return "", c.Basis == FromRuns && (len(c.references) < 2 || len(c.Values) < 2)
	})
}

func (j *judge) openRegression(c *seriesCase) (string, bool) {
	if c.fit == nil || !c.onMain {
		return "", false
	}
	step := c.baseline.OpenRegression(c.past, c.mainRule(), j.Now)
	if step == nil {
		return "", false
	}
	return "since " + cmp.Or(result.ShortCommit(step.FirstAfter), step.Time.Format(time.DateOnly)), true
}

func drift(c *seriesCase) (string, bool) {
	if c.fit == nil || !c.onMain {
		return "", false
	}
	d := c.baseline.Drift(c.past, c.Better, c.Threshold)
	if d == nil {
		return "", false
	}
	return fmt.Sprintf("%s%% since %s", display.Signed(d.Percent), result.ShortCommit(d.Since.Name)), true
}

// riseInVariance describes a series whose samples, in every attempt, spread
// twice as much as in any baseline run.
func riseInVariance(c *seriesCase) (string, bool) {
	const fewestSamples, smallestCV = 10, 0.01
	if c.fit == nil || len(c.alone) == 0 {
		return "", false
	}
	past := slices.DeleteFunc(slices.Clone(c.past.CVs), math.IsNaN)
	if len(past) < fewestSamples {
		return "", false
	}
	usual, now := stats.Median(past), math.Inf(1)
	for _, attempt := range c.alone {
		spread := attempt.Result.Spread()
		if spread.Samples < fewestSamples {
			return "", false
		}
		now = min(now, spread.CV)
	}
	if now < max(2*slices.Max(past), smallestCV) {
		return "", false
	}
	return fmt.Sprintf("from %s%% to %s%%", display.Value(100*usual, ""), display.Value(100*now, "")), true
}

const mostListed = 3

func listOf(names []string) string { return display.List(names, mostListed, len(names)) }

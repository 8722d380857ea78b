package gate

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gatehouse/baselines"
	"gatehouse/internal/fitting"
	"gatehouse/internal/stats"
	"gatehouse/internal/units"
)

func (j *judge) note(code, format string, args ...any) {
	j.verdict.Notes = append(j.verdict.Notes, Note{code, fmt.Sprintf(format, args...)})
}

// noteSeries adds a note about the cases for which describe returns something.
// The format takes their number and a list of the first few.
func (j *judge) noteSeries(code, format string, describe func(*seriesCase) string) {
	var described []string
	for _, c := range j.cases {
		if description := describe(c); description != "" {
			described = append(described, description)
		}
	}
	if len(described) > 0 {
		j.note(code, format, len(described), listOf(described))
	}
}

func named(c *seriesCase, applies bool) string {
	if applies {
		return c.Series.String()
	}
	return ""
}

func (j *judge) addNotes() {
	if j.comparing {
		j.noteComparison()
	} else {
		for _, testbed := range j.verdict.Testbeds {
			j.noteBaseline(j.history[testbed])
		}
		j.noteHistories()
	}
	j.noteSeries("disturbed", "%d series looked worse while the runner was disturbed, so the change is neither blamed nor cleared: %s. "+
		"Measure again, or beside the base commit as `gatehouse ci` does.", func(c *seriesCase) string {
		if !c.inconclusive || c.Status != Unstable {
			return ""
		}
		if c.Change == nil {
			return c.Series.String()
		}
		return fmt.Sprintf("%s %+.0f%%", c.Series, c.Change.Percent)
	})
	j.noteSeries("never_worked", "%d series did not work, and did not in the baseline either: %s.", func(c *seriesCase) string {
		return named(c, c.Value == nil && (c.Status == New || c.Status == Unstable))
	})
	j.noteSeries("few_samples", "%d series had fewer samples than min_samples asks for: %s.", func(c *seriesCase) string {
		return named(c, c.Spread.Samples > 1 && c.Spread.Samples < c.rule.MinSamples)
	})
	j.noteSeries("variance", "The spread of samples rose in %d series: %s.", riseInVariance)
	if len(j.ungated) > 0 {
		names := make([]string, len(j.ungated))
		for i, series := range j.ungated {
			names[i] = series.String()
		}
		j.note("ungated", "%d series went ungated, because nothing says whether lower or higher is better: %s. "+
			`Set "better" in the results, or under "benchmarks" in gatehouse.yaml.`, len(names), listOf(names))
	}
}

func (j *judge) noteBaseline(b *baselines.Baseline) {
	switch {
	case len(b.Runs) == 0 && len(j.reference[b.Testbed].Runs) > 0:
	case len(b.Runs) == 0:
		text := fmt.Sprintf("There is no baseline for the testbed %q yet: it starts with the first run stored on the main branch.", b.Testbed)
		if u := b.Unused; len(u.Testbeds) > 0 {
			text += fmt.Sprintf(" Runs on other hardware (%s) are never compared with it.", listOf(u.Testbeds))
		}
		if u := b.Unused; u.NotBefore > 0 {
			text += fmt.Sprintf(" Its %d mainline runs are not at or before this change's base.", u.NotBefore)
		}
		if u := b.Unused; len(u.Branches) > 0 {
			text += fmt.Sprintf(" Its %d runs on %s were not stored as mainline.", u.NotMainline, listOf(u.Branches))
		}
		if u := b.Unused; u.Excluded > 0 {
			text += fmt.Sprintf(" Its %d mainline runs are on a host or card that is excluded: see `gatehouse baseline log`.", u.Excluded)
		}
		j.note("no_baseline", "%s", text)
	case b.ByTime && b.Shallow:
		j.note("shallow_clone", "This clone is shallow, so the baseline was picked by time and may hold commits that this change lacks. "+
			"Fetch the whole history (fetch-depth: 0).")
	case b.ByTime:
		j.note("by_time", "The baseline was picked by time, since there is no git history for its commits.")
	case b.Behind > 0:
		j.note("base_not_measured", "The base commit has no run. The newest baseline run is %d commit(s) before it, and a change in those shows here too.", b.Behind)
	}
}

func (j *judge) noteHistories() {
	j.noteSeries("thin_history", "History is thin: %d series had under five baseline runs, so their noise is partly assumed (%s).", func(c *seriesCase) string {
		return named(c, c.Basis == FromHistory && c.BaselineRuns < fitting.ThinBelow)
	})
	j.noteSeries("cleared_by_base", "%d series looked regressed against history, but not against the base commit on this runner: %s.", func(c *seriesCase) string {
		return named(c, c.cleared)
	})
	j.noteSeries("open_regression", "Main has an open regression in %d series, not from this change: %s. `gatehouse baseline show` lists them.", func(c *seriesCase) string {
		if c.fit == nil || !c.onMain || len(c.fit.Steps) == 0 {
			return ""
		}
		for _, step := range slices.Backward(c.baseline.Steps(c.past, c.Better, c.Threshold)) {
			if step.State == baselines.Open {
				return fmt.Sprintf("%s since %.7s", c.Series, step.FirstAfter)
			}
		}
		return ""
	})
	j.noteSeries("drift", "Main has drifted past the threshold in %d series: %s.", func(c *seriesCase) string {
		if c.fit == nil || !c.onMain {
			return ""
		}
		if drift := c.baseline.Drift(c.past, c.Better, c.Threshold); drift != nil {
			return fmt.Sprintf("%s %+.3g%% since %.12s", c.Series, drift.Percent, drift.Since.Name)
		}
		return ""
	})
}

func (j *judge) noteComparison() {
	j.noteSeries("within_run_noise", "%d series had only the noise within one run to go on (%s). Runs of the same code usually differ by more, "+
		"so these intervals are too narrow: give each side several runs.", func(c *seriesCase) string { return named(c, c.Basis == FromSamples) })
	j.noteSeries("assumed_noise", "%d series had one value on a side, so their noise is partly assumed (%s).", func(c *seriesCase) string {
		return named(c, c.Basis == FromRuns && (len(c.references) < 2 || len(c.Values) < 2))
	})
}

// riseInVariance describes a series whose samples, in every attempt, spread
// twice as much as in any baseline run.
func riseInVariance(c *seriesCase) string {
	const fewestSamples, smallestCV = 10, 0.01
	if c.fit == nil || len(c.alone) == 0 {
		return ""
	}
	past := slices.DeleteFunc(slices.Clone(c.past.CVs), math.IsNaN)
	if len(past) < fewestSamples {
		return ""
	}
	usual, now := stats.Median(past), math.Inf(1)
	for _, attempt := range c.alone {
		spread := attempt.Result.Spread()
		if spread.Samples < fewestSamples {
			return ""
		}
		now = min(now, spread.CV)
	}
	if now < max(2*slices.Max(past), smallestCV) {
		return ""
	}
	return fmt.Sprintf("%s from %s%% to %s%%", c.Series, units.Format(100*usual, ""), units.Format(100*now, ""))
}

func listOf(names []string) string {
	const shown = 3
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}

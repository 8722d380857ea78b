// Package circumstances says what, besides the code, changed where a series stepped.
package circumstances

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"gatehouse/baselines"
	"gatehouse/internal/cells"
	"gatehouse/internal/signals"
	"gatehouse/internal/summary"
	"gatehouse/warehouse/result"
)

// Change is of one version, setting or variable, or of the host. A variable that was not set is empty.
type Change struct {
	Name   string `json:"name"`
	Before string `json:"before"`
	After  string `json:"after"`
}

// Of returns a run's environment and its host.
func Of(run *result.Run) map[string]string {
	all := map[string]string{"host": run.Host}
	maps.Copy(all, run.Environment)
	delete(all, signals.VariablesKey)
	delete(all, cells.Partial)
	return all
}

// ChangedAt compares one of so many runs with the one before it. A change must hold
// for a further run on each side, which leaves out the likes of the host in a pool.
func ChangedAt(at, runs int, of func(run int) map[string]string) (changes []Change) {
	earlier, before, after, later := of(max(at-2, 0)), of(at-1), of(at), of(min(at+1, runs-1))
	both := maps.Clone(before)
	maps.Copy(both, after)
	for _, name := range slices.Sorted(maps.Keys(both)) {
		old, now := before[name], after[name]
		// What one side did not record is unknown, not changed.
		known := old != "" && now != "" || strings.HasPrefix(name, signals.VariablePrefix)
		if known && cells.Changed(name, old, now) && !cells.Changed(name, earlier[name], old) && !cells.Changed(name, now, later[name]) {
			changes = append(changes, Change{strings.TrimPrefix(name, signals.SettingPrefix), old, now})
		}
	}
	return changes
}

// AtStep is ChangedAt for a step of one of a baseline's series.
func AtStep(b *baselines.Baseline, s *baselines.Series, step baselines.Step) []Change {
	return ChangedAt(step.Index, len(s.Runs), func(i int) map[string]string { return Of(&b.Runs[s.Runs[i]]) })
}

// Describe names the first of the changes in a few words, and counts the others.
func Describe(changes []Change) string {
	if len(changes) == 0 {
		return ""
	}
	brief := func(text string) string { return summary.Shorten(summary.Clean(cmp.Or(text, "unset")), 24) }
	text := brief(changes[0].Name) + " changed"
	// Long values may differ only in what is cut off.
	if before, after := brief(changes[0].Before), brief(changes[0].After); before != after {
		text = brief(changes[0].Name) + " " + before + " → " + after
	}
	if len(changes) > 1 {
		text += ", and " + summary.Number(len(changes)-1) + " more"
	}
	return text
}

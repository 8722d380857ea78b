package baselines

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"gatehouse/internal/display"
	"gatehouse/warehouse/result"
)

// EnvironmentChange is of one version, setting or variable, or of the host. A variable that was not set is empty.
type EnvironmentChange struct {
	Name   string `json:"name"`
	Before string `json:"before"`
	After  string `json:"after"`
}

// EnvironmentOf returns a run's environment and its host.
func EnvironmentOf(run *result.Run) map[string]string {
	all := map[string]string{"host": run.Host}
	maps.Copy(all, run.Environment)
	delete(all, result.VariablesKey)
	delete(all, result.PartialKey)
	return all
}

// EnvironmentChangesAt compares one of so many runs with the one before it. A change must last
// for a further run on each side, which leaves out the likes of the host in a pool.
func EnvironmentChangesAt(at, runs int, of func(run int) map[string]string) (changes []EnvironmentChange) {
	earlier, before, after, later := of(max(at-2, 0)), of(at-1), of(at), of(min(at+1, runs-1))
	both := maps.Clone(before)
	maps.Copy(both, after)
	for _, name := range slices.Sorted(maps.Keys(both)) {
		old, now := before[name], after[name]
		// What one side did not record is unknown, not changed.
		known := old != "" && now != "" || strings.HasPrefix(name, result.VariablePrefix)
		lasting := !result.EnvironmentChanged(name, earlier[name], old) && !result.EnvironmentChanged(name, now, later[name])
		if known && lasting && result.EnvironmentChanged(name, old, now) {
			changes = append(changes, EnvironmentChange{strings.TrimPrefix(name, result.SettingPrefix), old, now})
		}
	}
	return changes
}

// ChangesAtStep is EnvironmentChangesAt for a step of one of a baseline's series.
func ChangesAtStep(b *Baseline, s *Series, step Step) []EnvironmentChange {
	return EnvironmentChangesAt(step.Index, len(s.Runs), func(i int) map[string]string { return EnvironmentOf(&b.Runs[s.Runs[i]]) })
}

// DescribeChanges names the first of the changes in a few words, and counts the others.
func DescribeChanges(changes []EnvironmentChange) string {
	if len(changes) == 0 {
		return ""
	}
	brief := func(text string) string { return display.Shorten(display.Clean(cmp.Or(text, "unset")), 24) }
	text := brief(changes[0].Name) + " changed"
	// Long values may differ only in what is cut off.
	if before, after := brief(changes[0].Before), brief(changes[0].After); before != after {
		text = brief(changes[0].Name) + " " + before + " → " + after
	}
	if len(changes) > 1 {
		text += ", and " + display.Number(len(changes)-1) + " more"
	}
	return text
}

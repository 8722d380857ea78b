package cells

import (
	"slices"
	"strings"

	"gatehouse/internal/signals"
)

const separator = ", "

// Join lists, for a run's environment, the values that its cells found under one name.
func Join(found []string) string {
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(found))), separator)
}

// Changed compares what two runs recorded under one name. A run of only some
// cells finds only some of a grid's versions, which is no change.
func Changed(name, before, after string) bool {
	// A variable or a setting may be a list itself, in which every item counts.
	if strings.HasPrefix(name, signals.VariablePrefix) || strings.HasPrefix(name, signals.SettingPrefix) {
		return before != after
	}
	old, now := strings.Split(before, separator), strings.Split(after, separator)
	return !includes(old, now) && !includes(now, old)
}

func includes(all, some []string) bool {
	return !slices.ContainsFunc(some, func(value string) bool { return !slices.Contains(all, value) })
}

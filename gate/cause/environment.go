package cause

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gatehouse/baselines"
	"gatehouse/warehouse/result"
)

// fromEnvironment compares the last attempt with the newest baseline run.
func (e Evidence) fromEnvironment() (found []ranked) {
	if len(e.Before) == 0 || len(e.After) == 0 {
		return nil
	}
	var versions, settings []baselines.EnvironmentChange
	for _, change := range differences(e.Before[len(e.Before)-1].Environment, e.After[len(e.After)-1].Environment) {
		name := strings.TrimPrefix(strings.TrimPrefix(change.Name, result.VariablePrefix), result.SettingPrefix)
		isSetting := name != change.Name || strings.Contains(name, "_") && name == strings.ToUpper(name)
		change.Name = name
		if !isSetting {
			versions = append(versions, change)
		} else if !slices.Contains(settings, change) {
			settings = append(settings, change)
		}
	}
	next := "Measure the base commit in this environment, as `gatehouse ci` does, to tell that from the change itself."
	if e.Paired {
		next = "That comes with the change: measure it once more without."
	}
	add := func(code, summary string, changes []baselines.EnvironmentChange) {
		if len(changes) > 0 {
			found = append(found, ranked{Cause{Kind: "environment", Code: code, Summary: summary, Evidence: describe(changes), Next: next, Changes: changes}, changed})
		}
	}
	add("versions", "the software beneath", versions)
	add("settings", "a changed setting", settings)
	return found
}

// differences leaves out what only one side recorded: absent is not changed.
// The exception is a variable, where both sides say that they list all that are set.
func differences(before, after map[string]string) (changes []baselines.EnvironmentChange) {
	_, listedBefore := result.Variables(before)
	_, listedAfter := result.Variables(after)
	names := slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		old, hadOld := before[name]
		now, hasNow := after[name]
		known := hadOld && hasNow || listedBefore && listedAfter && strings.HasPrefix(name, result.VariablePrefix)
		if known && result.EnvironmentChanged(name, old, now) && name != result.VariablesKey && name != result.PartialKey {
			changes = append(changes, baselines.EnvironmentChange{Name: name, Before: old, After: now})
		}
	}
	return changes
}

func describe(changes []baselines.EnvironmentChange) string {
	const most, longest = 4, 40
	var clauses []string
	for _, c := range changes[:min(len(changes), most)] {
		if len(c.Before) > longest || len(c.After) > longest {
			clauses = append(clauses, c.Name+" changed")
		} else {
			clauses = append(clauses, fmt.Sprintf("%s went from %s to %s", c.Name, cmp.Or(c.Before, "unset"), cmp.Or(c.After, "unset")))
		}
	}
	if len(changes) > most {
		clauses = append(clauses, fmt.Sprintf("%d more changed", len(changes)-most))
	}
	return strings.Join(clauses, "; ") + "."
}

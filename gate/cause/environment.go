package cause

import (
	"cmp"
	"fmt"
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
	for _, change := range baselines.EnvironmentChanges(&e.Before[len(e.Before)-1], &e.After[len(e.After)-1]) {
		name := strings.TrimPrefix(strings.TrimPrefix(change.Name, result.VariablePrefix), result.SettingPrefix)
		isSetting := name != change.Name || strings.Contains(name, "_") && name == strings.ToUpper(name)
		change.Name = name
		if !isSetting {
			versions = append(versions, change)
		} else if !slices.Contains(settings, change) {
			settings = append(settings, change)
		}
	}
	next := "Measure the base commit in this environment, to tell that from the change itself."
	if e.Paired {
		next = "That comes with the change: measure it once more without."
	} else if e.Cleared {
		next = "The base commit is as slow with it, so expect main to follow."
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

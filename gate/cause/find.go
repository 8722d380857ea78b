package cause

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Evidence is what is known about the circumstances of a slowdown.
type Evidence struct {
	// Before and After are the environments of the newest baseline run and of
	// the run judged.
	Before, After map[string]string
	// CanarySlower says that all the built-in C operators slowed down too. No
	// change to the repository can touch those.
	CanarySlower bool
}

// Find lists the likely causes, likeliest first. Finding none is a normal answer.
func Find(e Evidence) []Cause {
	var causes []Cause
	if e.CanarySlower {
		causes = append(causes, Cause{Kind: "machine", Summary: "the machine",
			Evidence: "The built-in C operators are slower too, and they run none of the repository's code.",
			Next:     "Look for other load on this runner, or a change to its clocks."})
	}
	if changes := differences(e.Before, e.After); len(changes) > 0 {
		causes = append(causes, Cause{Kind: "environment", Summary: "the software beneath",
			Evidence: strings.Join(changes, "; ") + ".",
			Next:     "Measure the base commit in this environment, as `gatehouse ci` does, to tell that from the change itself."})
	}
	return causes
}

// differences leaves out what only one side recorded: absent is not changed.
func differences(before, after map[string]string) (changes []string) {
	for _, name := range slices.Sorted(maps.Keys(after)) {
		if old, known := before[name]; known && old != after[name] {
			changes = append(changes, fmt.Sprintf("%s went from %s to %s", name, old, after[name]))
		}
	}
	return changes
}

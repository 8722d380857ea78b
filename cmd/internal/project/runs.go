package project

import (
	"fmt"
	"strings"

	"gatehouse/warehouse/result"
)

// FindRun returns the id that is, or alone starts with, the given one.
func FindRun(catalog []result.Run, start string) (string, error) {
	const shortest = 4
	var found []string
	for _, run := range catalog {
		if run.ID == start {
			return start, nil
		}
		if len(start) >= shortest && strings.HasPrefix(run.ID, start) {
			found = append(found, run.ID)
		}
	}
	if len(found) != 1 {
		return "", fmt.Errorf("%d runs have an id that starts with %q: `gatehouse sql \"FROM runs\"` lists them", len(found), start)
	}
	return found[0], nil
}

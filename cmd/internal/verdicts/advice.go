package verdicts

import (
	"slices"
	"strconv"
	"strings"

	"gatehouse/cmd/internal/project"
	"gatehouse/gate"
	"gatehouse/internal/display"
)

// AdviseAccepting prints the command that accepts all that is red and can be accepted, for
// this change alone. On GitHub the comment names the label instead.
func AdviseAccepting(log project.Log, place *project.Place, storage *project.Storage, v *gate.Verdict) {
	red := func(f gate.Finding) bool { return f.Blocking && f.Acceptable() }
	if place.Event.InActions || !slices.ContainsFunc(v.Series, red) {
		return
	}
	words := slices.Concat([]string{"--reason", project.ReasonPlaceholder}, scopeFlags(place, v), storage.Flags(), []string{"--shown", v.SlowdownsWord()})
	for value := 1; value < len(words); value += 2 {
		words[value] = display.ShellWord(words[value])
	}
	log.Printf("If this is intended: gatehouse baseline accept %s", strings.Join(words, " "))
}

// scopeFlags name the change as narrowly as lets its next push through.
func scopeFlags(place *project.Place, v *gate.Verdict) []string {
	mainline := v.Branch == place.BaseBranch || v.Branch == place.Branch && place.OnMainline()
	switch {
	case v.PullRequest != 0:
		return []string{"--pull-request", strconv.Itoa(v.PullRequest)}
	case v.Branch != "" && !mainline:
		return []string{"--only-branch", v.Branch}
	case v.Commit != "":
		return []string{"--only-commit", v.Commit}
	}
	return nil
}

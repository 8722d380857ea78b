package verdicts

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gatehouse/gate"
	"gatehouse/internal/display"
	"gatehouse/warehouse/result"
)

// AdviseAccepting prints the command that accepts all that is red and can be accepted, for
// this change alone. On GitHub the comment names the label instead.
func (j *Judge) AdviseAccepting(v *gate.Verdict) {
	red := func(f gate.Finding) bool { return f.Blocking && f.Acceptable() }
	if j.place.Event.InActions || !slices.ContainsFunc(v.Series, red) {
		return
	}
	words := slices.Concat([]string{"--reason", "WORDS"}, j.scopeFlags(v), j.storage.Flags(), []string{"--shown", v.SlowdownsWord()})
	for value := 1; value < len(words); value += 2 {
		words[value] = display.ShellWord(words[value])
	}
	j.log.Printf("If this is intended: gatehouse baseline accept %s", strings.Join(words, " "))
}

// scopeFlags name the change as narrowly as lets its next push through.
func (j *Judge) scopeFlags(v *gate.Verdict) []string {
	mainline := v.Branch == j.place.BaseBranch || v.Branch == j.place.Branch && j.place.OnMainline()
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

// warnOfIdleRules speaks up about a pattern that matches no benchmark but is close to one.
// Others that match nothing may well be for another testbed.
func (j *Judge) warnOfIdleRules(in gate.Input) {
	if !slices.ContainsFunc(in.Policy.Rules, func(rule gate.Rule) bool { return rule.Benchmark != "" }) {
		return
	}
	var names []string
	for _, run := range in.Runs {
		for _, res := range run.Results {
			names = append(names, res.Benchmark)
		}
	}
	for _, b := range in.Baselines {
		for _, s := range b.Series {
			names = append(names, s.Benchmark)
		}
	}
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	for _, rule := range in.Policy.Rules {
		pattern := result.Selector{Benchmark: rule.Benchmark}
		if slices.ContainsFunc(names, func(name string) bool { return pattern.Matches("", result.Series{Benchmark: name}) }) {
			continue
		}
		stem, _, _ := strings.Cut(rule.Benchmark, "/")
		near := ""
		if i := slices.IndexFunc(names, func(name string) bool { return name == stem || strings.HasSuffix(name, "/"+rule.Benchmark) }); i >= 0 {
			near = names[i]
		}
		if near = cmp.Or(near, display.Nearest(rule.Benchmark, names)); near != "" {
			j.log.Warn(fmt.Errorf("under \"benchmarks\" in gatehouse.yaml, %q matches nothing here: did you mean %q?", rule.Benchmark, near))
		}
	}
}

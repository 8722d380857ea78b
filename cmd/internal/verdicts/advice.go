package verdicts

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"gatehouse/gate"
	"gatehouse/internal/display"
	"gatehouse/warehouse/result"
)

// AdviseAccepting says how to accept the worst regression. On GitHub the comment names the label instead.
func (j *Judge) AdviseAccepting(v *gate.Verdict) {
	i := slices.IndexFunc(v.Series, func(f gate.Finding) bool {
		return f.Status == gate.Regressed && f.Blocking && f.Change != nil && len(f.History.Runs) > 0
	})
	if i < 0 || j.place.Event.InActions {
		return
	}
	worst, percent := v.Series[i], 0.0
	for _, f := range v.Series {
		if f.Status == gate.Regressed && f.Change != nil && f.Benchmark == worst.Benchmark && f.Metric == worst.Metric {
			percent = max(percent, math.Abs(f.Change.Percent)+f.Threshold/2)
		}
	}
	j.log.Printf("If this slowdown is intended: gatehouse baseline accept %s --metric %s --up-to %.0f%% --reason WORDS", display.ShellWord(worst.Benchmark), display.ShellWord(worst.Metric), math.Ceil(percent))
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

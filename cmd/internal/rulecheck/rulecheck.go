// Package rulecheck finds the entries under "benchmarks" in gatehouse.yaml that gate nothing: those
// that match no series, and those that match only series that are not judged.
//
// It goes by what a job measured and by what is stored (known.go). A rule that may be for a suite
// or a testbed of which nothing is known yet gets no warning.
package rulecheck

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gatehouse/cmd/internal/project"
	"gatehouse/gate"
	"gatehouse/internal/display"
	"gatehouse/runners/suitefile"
	"gatehouse/warehouse/result"
)

// Warning is about one rule.
type Warning struct {
	Rule    string // as gatehouse.yaml would have it on one line
	Problem string // a clause, of which the rule is the subject
	Fix     string
}

func (w Warning) String() string {
	return display.Sentence(fmt.Sprintf(`The rule %s under "benchmarks" in gatehouse.yaml %s: %s`, w.Rule, w.Problem, w.Fix))
}

// Warn logs the warnings of Check, and returns them as notes for a verdict.
func Warn(ctx context.Context, log project.Log, settings *project.Settings, storage *project.Storage, measured []result.Run) (notes []gate.Note) {
	for _, warning := range Check(ctx, settings, storage, measured) {
		log.Printf("warning: %s", warning)
		notes = append(notes, gate.Note{Code: "unused_rule", Text: warning.String()})
	}
	return notes
}

// Check reads no more history than it takes to clear every rule, and says nothing if it cannot read it.
func Check(ctx context.Context, settings *project.Settings, storage *project.Storage, measured []result.Run) []Warning {
	c := checker{policy: gate.Policy{Rules: settings.NewestRules()}, shared: storage.Address != ""}
	c.add(result.HistoryOf(measured))
	for _, read := range []func(context.Context, *project.Storage) (result.History, error){storedHere, storedByFleet} {
		if len(c.unused()) == 0 {
			return nil
		}
		history, err := read(ctx, storage)
		if err != nil {
			return nil
		}
		c.add(history)
	}
	return c.warnings(settings.File.Suites)
}

type checker struct {
	known
	policy gate.Policy
	shared bool // there is a store, so all testbeds are known
}

func (c *checker) judged(s series) bool {
	if !s.worked {
		return true // a failure may not know its direction
	}
	return cmp.Or(c.policy.RuleFor(s.testbed, s.Series).Better, s.better) != "" && !c.policy.OnlyShows(s.testbed, s.Series, s.restates)
}

// unused lists what the rules select, of those that match no judged series.
func (c *checker) unused() (selectors []result.Selector) {
	for _, rule := range c.policy.Rules {
		forAll := rule.Benchmark == "" && rule.Metric == "" && rule.Testbed == "" && len(rule.Params) == 0
		if !forAll && !slices.ContainsFunc(c.matching(rule.Selector), c.judged) {
			selectors = append(selectors, rule.Selector)
		}
	}
	return selectors
}

func (c *checker) warnings(suites map[string]suitefile.Suite) (warnings []Warning) {
	if !slices.ContainsFunc(c.series, func(s series) bool { return s.worked }) {
		return nil
	}
	unmeasured := c.unmeasured(suites)
	for _, rule := range c.unused() {
		warning, certain := c.explain(rule)
		mayBeFor := func(suite suitefile.Suite) bool { return mayReport(suite, rule.Benchmark) }
		if certain || !slices.ContainsFunc(unmeasured, mayBeFor) && !c.mayBeForAnotherRunner(rule) && !c.isForSkippedCell(rule) {
			warnings = append(warnings, warning)
		}
	}
	return warnings
}

// mayReport tells from a suite's definition whether it could have a benchmark that the pattern matches.
func mayReport(suite suitefile.Suite, pattern string) bool {
	switch {
	case suite.Script != "" || suite.Function != "":
		return result.Selector{Benchmark: pattern}.Matches("", result.Series{Benchmark: suite.Name})
	case suite.Builtin != "":
		return pattern == "" || strings.ContainsAny(pattern, "/*") // their names are like "nccl/all_reduce"
	}
	return true
}

// mayBeForAnotherRunner allows for a runner that keeps a history of its own.
func (c *checker) mayBeForAnotherRunner(rule result.Selector) bool {
	isPartOfName := func(s series) bool {
		return strings.Contains(strings.ToLower(s.testbed), strings.ToLower(rule.Testbed))
	}
	return !c.shared && !slices.ContainsFunc(c.series, isPartOfName)
}

// isForSkippedCell allows for a grid's cell that gave no series, since no machine so far could run it.
func (c *checker) isForSkippedCell(rule result.Selector) bool {
	return len(rule.Params) > 0 && slices.ContainsFunc(c.series, func(s series) bool {
		return s.Metric == result.SuiteMetric && len(s.Params) > 0 && (s.Params.Includes(rule.Params) || rule.Params.Includes(s.Params))
	})
}

// explain names the first of a rule's keys that rules out every series. It is certain
// of a fault in the metric of a benchmark that is known, whatever other suites may report.
func (c *checker) explain(rule result.Selector) (_ Warning, certain bool) {
	if matched := c.matching(rule); len(matched) > 0 {
		return notJudged(rule, matched[0]), rule.Benchmark == matched[0].Benchmark
	}
	warning, so := Warning{Rule: inOneLine(rule), Problem: "matches no series"}, result.Selector{}
	// fits narrows the selector by one key. Where nothing is left, it suggests what there was before.
	fits := func(key, given string, narrow func(), valueOf func(series) string) bool {
		before := c.matching(so)
		if narrow(); len(c.matching(so)) > 0 {
			return true
		}
		warning.Fix, certain = suggest(key, given, before, valueOf)
		certain = certain && key == "metric" && rule.Benchmark == before[0].Benchmark
		return false
	}
	ok := fits("testbed", rule.Testbed, func() { so.Testbed = rule.Testbed }, func(s series) string { return s.testbed }) &&
		fits("benchmark", rule.Benchmark, func() { so.Benchmark = rule.Benchmark }, func(s series) string { return s.Benchmark })
	so.Params = result.Params{}
	for _, name := range slices.Sorted(maps.Keys(rule.Params)) {
		ok = ok && fits("parameter", name+"="+rule.Params[name], func() { so.Params[name] = rule.Params[name] }, func(s series) string {
			nearest := display.Nearest(name, slices.Sorted(maps.Keys(s.Params)))
			return strings.TrimPrefix(nearest+"="+s.Params[nearest], "=")
		})
	}
	if ok {
		fits("metric", rule.Metric, func() { so.Metric = rule.Metric }, func(s series) string { return s.Metric })
	}
	return warning, certain
}

const mostSuggested = 6

// suggest says what a key could be in place of the given value, and whether that looks like a slip of the finger.
func suggest(key, given string, candidates []series, valueOf func(series) string) (fix string, slip bool) {
	var values []string
	for _, s := range candidates {
		if value := valueOf(s); value != "" && s.Metric != result.SuiteMetric {
			values = append(values, value)
		}
	}
	values = slices.Compact(slices.Sorted(slices.Values(values)))
	stem, _, _ := strings.Cut(given, "/")
	nearest := display.Nearest(given, values)
	if i := slices.IndexFunc(values, func(value string) bool { return value == stem || strings.HasSuffix(value, "/"+given) }); i >= 0 {
		nearest = values[i]
	}
	switch {
	case nearest != "":
		return fmt.Sprintf("did you mean the %s %q?", key, nearest), true
	case len(values) == 0:
		return fmt.Sprintf("none has the %s %q", key, given), false
	}
	return fmt.Sprintf("none has the %s %q, so use one of %s", key, given, display.List(values, mostSuggested, len(values))), false
}

func notJudged(rule result.Selector, example series) Warning {
	why, fix := "has no direction", `give the rule "better: lower" or "better: higher"`
	if example.restates != "" {
		why, fix = "is only shown beside "+example.restates, fmt.Sprintf(`give the rule both "metric: %s" and "better"`, example.Metric)
	}
	return Warning{inOneLine(rule), fmt.Sprintf("matches no series that is judged (%s %s)", example.Series, why), "to gate it, " + fix}
}

func inOneLine(rule result.Selector) string {
	var keys []string
	for _, key := range [][2]string{{"match", rule.Benchmark}, {"params", rule.Params.String()}, {"metric", rule.Metric}, {"testbed", rule.Testbed}} {
		if key[1] != "" {
			keys = append(keys, key[0]+": "+key[1])
		}
	}
	return "{" + strings.Join(keys, ", ") + "}"
}

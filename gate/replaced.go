package gate

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"gatehouse/baselines"
	"gatehouse/baselines/symptoms"
	"gatehouse/warehouse/result"
)

// replacement is a series that came when a like one went. It is judged under the old one's name.
type replacement struct {
	old *baselines.Series
	new result.Series
}

// likenesses list, closest first, what two series have in common if one has replaced the other.
var likenesses = []func(s result.Series) []string{
	// Another metric or unit.
	func(s result.Series) []string {
		return []string{result.Series{Benchmark: s.Benchmark, Params: s.Params}.Key()}
	},
	// A parameter more, less or changed.
	func(s result.Series) []string {
		keys := []string{s.Key()}
		for name := range s.Params {
			keys = append(keys, result.Series{Benchmark: s.Benchmark, Params: s.Params.Without(name), Metric: s.Metric}.Key())
		}
		return keys
	},
	// Other parameters altogether.
	func(s result.Series) []string {
		return []string{result.Series{Benchmark: s.Benchmark, Metric: s.Metric}.Key()}
	},
	// Another name.
	func(s result.Series) []string {
		return []string{result.Series{Params: s.Params, Metric: s.Metric}.Key()}
	},
}

// findReplacements matches the series that a suite has lost with those that it has gained.
func (j *judge) findReplacements() {
	j.replaced = map[seriesID]*replacement{}
	for _, testbed := range j.verdict.Testbeds {
		gone, known, whole := map[string][]*baselines.Series{}, map[string]bool{}, j.suitesOn(testbed)
		for _, past := range expectedSeries(j.history[testbed], j.reference[testbed]) {
			known[past.Key()] = true
			if m := j.find(testbed, past.Series); whole[past.Suite] && past.Current && !past.Broken && (m == nil || len(m.attempts) == 0) {
				gone[past.Suite] = append(gone[past.Suite], past)
			}
		}
		came := map[string][]measurement{}
		for _, m := range j.all {
			if len(gone) > 0 && m.testbed == testbed && len(m.attempts) > 0 && m.attempts[0].worked() && !known[m.series.Key()] {
				came[m.attempts[0].run.Suite] = append(came[m.attempts[0].run.Suite], m.attempts[0])
			}
		}
		for suite := range gone {
			for _, r := range match(gone[suite], came[suite]) {
				j.replaced[seriesID{testbed, r.old.Key()}] = r
			}
		}
	}
}

// match pairs two series only if each is the other's one closest.
func match(gone []*baselines.Series, came []measurement) (found []*replacement) {
	for _, keysOf := range likenesses {
		byKey := map[string][]int{}
		for i, old := range gone {
			for _, key := range keysOf(old.Series) {
				byKey[key] = append(byKey[key], i)
			}
		}
		toOld, toNew := make([]closest, len(came)), make([]closest, len(gone))
		for n, m := range came {
			for _, key := range keysOf(m.Series) {
				for _, i := range byKey[key] {
					if distance, alike := distanceBetween(gone[i], m, len(byKey[key]) > mostCandidates); alike {
						toOld[n].offer(i, distance)
						toNew[i].offer(n, distance)
					}
				}
			}
		}
		taken, left := map[*baselines.Series]bool{}, []measurement(nil)
		for n, m := range came {
			if i, ok := toOld[n].only(); ok && toNew[i].is(n) {
				found, taken[gone[i]] = append(found, &replacement{gone[i], m.Series}), true
			} else {
				left = append(left, m)
			}
		}
		came, gone = left, slices.DeleteFunc(slices.Clone(gone), func(old *baselines.Series) bool { return taken[old] })
	}
	return found
}

// mostCandidates is the most names among which the nearest is sought by spelling, which is slow.
const mostCandidates = 100

// newWork are the parameters by which a built-in suite says that its work is not comparable.
var newWork = []string{"rev", "sweep"}

// distanceBetween is how much of two series' names differs, from 0 to 1.
func distanceBetween(old *baselines.Series, m measurement, many bool) (distance float64, alike bool) {
	sameWork := !slices.ContainsFunc(newWork, func(name string) bool { return old.Params[name] != m.Params[name] })
	if !sameWork || (old.Restates == "") != (m.Restates == "") || symptoms.Timed(old.Unit) != symptoms.Timed(m.Unit) {
		return 0, false
	}
	if isUnrelatedAndCheaper(old, m) {
		return 0, false
	}
	a, b := old.Series.String(), m.Series.String()
	if many {
		// A prefix or a suffix for all is how many series get new names at once.
		return float64(max(len(a), len(b))) / float64(min(len(a), len(b))), strings.Contains(m.Benchmark, old.Benchmark) || strings.Contains(old.Benchmark, m.Benchmark)
	}
	return float64(levenshtein.ComputeDistance(a, b)) / float64(max(len(a), len(b))), true
}

// isUnrelatedAndCheaper keeps an unrelated benchmark from passing for a great improvement in one that was removed.
func isUnrelatedAndCheaper(old *baselines.Series, m measurement) bool {
	const farCheaper = 0.8
	if len(old.Values) == 0 || old.Unit != m.Unit || strings.Contains(m.Benchmark, old.Benchmark) || strings.Contains(old.Benchmark, m.Benchmark) {
		return false
	}
	level := old.Values[len(old.Values)-1]
	if old.Better == result.Higher {
		return level < farCheaper**m.Value
	}
	return *m.Value < farCheaper*level
}

// closest is the nearest of the candidates offered so far.
type closest struct {
	index, count int
	distance     float64
}

func (c *closest) offer(index int, distance float64) {
	switch {
	case c.count == 0 || distance < c.distance:
		*c = closest{index, 1, distance}
	case distance == c.distance && index != c.index:
		c.count++
	}
}

func (c closest) only() (index int, ok bool) { return c.index, c.count == 1 }

func (c closest) is(index int) bool { return c.count == 1 && c.index == index }

// takeOldNames gives each replacing series the name, and if it can the unit, of the one that it replaces.
func (j *judge) takeOldNames() {
	byNew := map[seriesID]*baselines.Series{}
	for id, r := range j.replaced {
		byNew[seriesID{id.testbed, r.new.Key()}] = r.old
	}
	for i := range j.Runs {
		run := &j.Runs[i]
		run.ID, _ = run.Identity()
		run.Results = slices.Clone(run.Results)
		for k, res := range run.Results {
			if old := byNew[seriesID{run.Testbed, res.Key()}]; old != nil {
				run.Results[k] = asReciprocal(res, old.Unit)
				run.Results[k].Series = old.Series
			}
		}
	}
}

// perRepeat matches the rates that count nothing but repeats, and so are the reciprocal of a time.
var perRepeat = regexp.MustCompile(`^(1|ops?|it|iters?|iterations|steps|calls|runs)?/s$`)

// asReciprocal turns such a rate into a time, or a time into one, if that gives the unit wanted.
func asReciprocal(res result.Result, unit string) result.Result {
	isTime := func(unit string) bool { return unit == "s" || unit == "s/op" }
	inverse := isTime(unit) && perRepeat.MatchString(res.Unit) || isTime(res.Unit) && perRepeat.MatchString(unit)
	if inverse && res.Value != nil {
		res.Unit, res.Value, res.Samples = unit, new(1 / *res.Value), nil
		if math.IsInf(*res.Value, 0) {
			res.Value = new(0.0)
		}
	}
	return res
}

// restoreNewNames shows each replacing series under its own name again.
func (j *judge) restoreNewNames() {
	for _, c := range j.cases {
		if r := j.replaced[seriesID{c.Testbed, c.Key()}]; r != nil {
			j.byID[seriesID{c.Testbed, r.new.Key()}] = j.find(c.Testbed, c.Series)
			c.Replaces, c.Series = &r.old.Series, r.new
		}
	}
}

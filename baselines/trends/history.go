package trends

import (
	"slices"
	"sort"
	"time"

	"gatehouse/baselines"
	"gatehouse/baselines/fitting"
	"gatehouse/internal/display"
	"gatehouse/internal/stats"
	"gatehouse/warehouse/result"
)

// History is one series' history on main.
type History struct {
	*baselines.Series
	Testbed string
	Name    string // the shortest that tells it from the others of its metric
	Rule
	Muted bool
	// Active is false for a series that its suite has gone on without for a week. One run may be of only a part.
	Active bool
	Times  []time.Time // of each value, never falling

	baseline *baselines.Baseline
	cost     stats.Cost
	costs    []float64
	sigma    float64 // from one run to the next, in which a drift hardly shows
	steps    []baselines.Step
	moves    []Move
}

// Rule is how a series is judged.
type Rule struct {
	Direction result.Direction // empty if nothing says which way is better
	Threshold float64          // in percent
	OnlyShown bool             // beside the metric that it restates
}

// RuleFor gives each series its rule.
type RuleFor func(testbed string, s *baselines.Series) Rule

// Gated reports whether the gate judges the series.
func (c *History) Gated() bool { return c.Direction != "" && !c.OnlyShown }

// Last is when the series last had a value.
func (c *History) Last() time.Time { return c.Times[len(c.Times)-1] }

// Commit is that of a value.
func (c *History) Commit(i int) string { return c.baseline.Runs[c.Runs[i]].Commit }

func (c *History) benchmark() [2]string { return [2]string{c.Testbed, c.Benchmark} }

func historiesOf(b *baselines.Baseline, ruleFor RuleFor, now time.Time) (histories []*History) {
	names := display.NewNames()
	for _, s := range b.Series {
		names.Add("", s.Series)
	}
	for _, s := range b.Series {
		if len(s.Values) == 0 || s.Metric == result.SuiteMetric {
			continue
		}
		c := &History{Series: s, Testbed: b.Testbed, Name: names.Row("", s.Series), Rule: ruleFor(b.Testbed, s),
			Muted: b.Muted(s.Series, now) != nil, Times: make([]time.Time, len(s.Runs)), baseline: b}
		// An old commit that was measured late belongs where it stands in git.
		for j, run := range slices.Backward(s.Runs) {
			if c.Times[j] = b.Runs[run].Time; j+1 < len(s.Runs) && c.Times[j].After(c.Times[j+1]) {
				c.Times[j] = c.Times[j+1]
			}
		}
		c.Active = s.Current || now.Sub(c.Last()) < 7*day
		if c.Gated() {
			c.fit()
		}
		histories = append(histories, c)
	}
	return histories
}

func (c *History) fit() {
	c.cost = stats.CostFor(c.Direction == result.Higher, c.Values)
	c.costs = c.cost.OfAll(c.Values)
	c.sigma = max(stats.NoiseOf(c.costs).Sigma, fitting.LeastNoise)
	c.steps = c.baseline.Steps(c.Series, c.Direction, c.Threshold)
	c.moves = c.findMoves()
}

// positive reports whether the series' changes can be put as ratios.
func (c *History) positive() bool { return slices.Min(c.Values) > 0 }

// A level rests on the runs of the days before it, and never reaches back over a step.
const (
	levelDays = 5
	levelRuns = 3 // the fewest, where there are so many
)

// upTo counts the values up to a time.
func (c *History) upTo(when time.Time) int {
	return sort.Search(len(c.Times), func(i int) bool { return c.Times[i].After(when) })
}

// level is the cost at which the series stood after so many values, at least one.
func (c *History) level(values int) (cost float64, runs int) {
	from := max(min(c.upTo(c.Times[values-1].Add(-levelDays*day)), values-levelRuns), values-fitting.MostLevelRuns, 0)
	for _, step := range c.steps {
		if step.Index < values {
			from = max(from, step.Index)
		}
	}
	return stats.Centre(c.costs[from:values], c.sigma), values - from
}

// covers reports whether a history that began at a time is long enough to speak for so many days.
func covers(began, now time.Time, days int) bool {
	return now.Sub(began) >= time.Duration(days)*day*3/4
}

// measuredLately leaves out the series that were retired.
func (c *History) measuredLately(now time.Time) bool { return now.Sub(c.Last()) <= 30*day }

package trends

import (
	"cmp"
	"math"
	"slices"
	"time"

	"gatehouse/baselines"
	"gatehouse/baselines/fitting"
)

// Drift is a benchmark that got worse by degrees. Its figures are those of its
// worst series, in percent and in the metric's own terms.
type Drift struct {
	*History
	Count          int      // of its series that drifted
	Month, Quarter *float64 // over 30 and 90 days, without the steps; nil where the history is too short
	Anchored       *baselines.Drift
}

func driftsOf(histories []*History, now time.Time) (drifts []Drift) {
	var all []Drift
	for _, c := range histories {
		if !c.Active || !c.measuredLately(now) {
			continue
		}
		month, inMonth := c.drift(now, 30)
		quarter, inQuarter := c.drift(now, 90)
		anchored := c.baseline.Drift(c.Series, c.Direction, c.Threshold)
		if anchored != nil && !c.driftsSince(anchored.Since) {
			anchored = nil
		}
		if inMonth || inQuarter || anchored != nil {
			all = append(all, Drift{History: c, Month: month, Quarter: quarter, Anchored: anchored})
		}
	}
	slices.SortStableFunc(all, func(a, b Drift) int { return cmp.Compare(b.size(), a.size()) })
	for _, alike := range groups(all, Drift.benchmark) {
		alike[0].Count = len(alike)
		drifts = append(drifts, alike[0])
	}
	return drifts
}

func (d Drift) size() (largest float64) {
	for _, percent := range []*float64{d.Month, d.Quarter} {
		if percent != nil {
			largest = max(largest, math.Abs(*percent))
		}
	}
	if d.Anchored != nil {
		largest = max(largest, math.Abs(d.Anchored.Percent))
	}
	return largest
}

// drift is notable from half the threshold for the worse, if that is beyond the noise.
func (c *History) drift(now time.Time, days int) (percent *float64, notable bool) {
	if len(c.costs) < 2*levelRuns || !covers(c.Times[levelRuns-1], now, days) {
		return nil, false
	}
	values := max(c.upTo(now.Add(-time.Duration(days)*day)), levelRuns)
	from, _ := c.level(values)
	rise, noise := c.creep(values)
	change, ok := c.cost.Percent(from, from+rise)
	if !ok {
		return nil, false
	}
	return &change, rise >= max(c.cost.Gap(from, c.Threshold/2), beyondNoise*noise)
}

// creep is the rise in cost after so many values, less that of the steps, with its standard error.
func (c *History) creep(values int) (rise, noise float64) {
	end := len(c.costs)
	if at, pending := c.unconfirmed(); pending {
		end = at
	}
	from, fromRuns := c.level(values)
	to, toRuns := c.level(end)
	rise, weight := to-from, 1/float64(fromRuns)+1/float64(toRuns)
	for i, step := range c.steps {
		start := step.Index
		if start < values {
			continue
		}
		// Measured close by, since a step's own levels take in some of the drift around it.
		after := min(max(c.upTo(c.Times[start].Add((levelDays-1)*day)), start+levelRuns), start+fitting.MostLevelRuns, end)
		if i+1 < len(c.steps) {
			after = min(after, c.steps[i+1].Index)
		}
		low, lowRuns := c.level(start)
		high, highRuns := c.level(after)
		rise, weight = rise-(high-low), weight+1/float64(lowRuns)+1/float64(highRuns)
	}
	return rise, c.sigma * math.Sqrt(weight)
}

// driftsSince is false where steps, which are listed anyway, explain the distance from a pin or a tag.
func (c *History) driftsSince(anchor *baselines.Anchor) bool {
	values := max(c.upTo(anchor.Time), 1)
	for i := range c.Values {
		if c.Commit(i) == anchor.Commit {
			values = i + 1
		}
	}
	rise, _ := c.creep(values)
	return rise >= c.cost.Gap(c.cost.Of(anchor.Value), c.Threshold/2)
}

// Noise is a benchmark's noisiest series.
type Noise struct {
	*History
	Percent float64 // the standard deviation from run to run
	Margin  float64 // the percent worse that one run of unchanged code may be, 19 times in 20
}

// A few benchmarks are always listed, and more if their noise hides their threshold.
const fewestNoisy = 5

func noisiest(histories []*History, now time.Time) (noisy []Noise) {
	var all []Noise
	for _, c := range histories {
		if !c.Active || !c.measuredLately(now) || len(c.Values) < fitting.ThinBelow || !c.positive() {
			continue
		}
		if fit := fitting.Of(&c.Series.Track, c.Series.Typical, c.Direction); fit.Noise.Sigma > fitting.LeastNoise {
			margin, _ := fit.Cost.Worse(fit.Level, fit.Level+fit.Margin(0.95))
			all = append(all, Noise{c, 100 * fit.Noise.Sigma, margin})
		}
	}
	slices.SortStableFunc(all, func(a, b Noise) int { return cmp.Compare(b.Percent, a.Percent) })
	for _, alike := range groups(all, Noise.benchmark) {
		if worst := alike[0]; len(noisy) < fewestNoisy || worst.Margin > worst.Threshold {
			noisy = append(noisy, worst)
		}
	}
	return noisy
}

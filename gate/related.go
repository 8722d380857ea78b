package gate

import (
	"gatehouse/baselines/fitting"
	"gatehouse/internal/stats"
	"gatehouse/warehouse/result"
)

// addRelated shows the metrics that restate a judged one.
func (j *judge) addRelated(c *seriesCase, restated []measurement) {
	for _, first := range restated {
		related := Related{Metric: first.Metric, Unit: first.Unit}
		if values := valuesOf(inUnit(j.find(c.Testbed, first.Series).attempts, first.Unit)); len(values) > 0 {
			related.Value = new(stats.Median(values))
		}
		source := c.baseline
		if len(c.pairs) > 0 {
			source = j.reference[c.Testbed]
		}
		if past := source.Find(first.Series, first.Unit); past != nil && past.Unit == first.Unit && len(past.Values) > 0 {
			fit := fitting.Of(&past.Track, past.Typical, result.Lower)
			related.Baseline = new(fit.Cost.Value(fit.Level))
			if past.Pin != nil {
				related.Baseline = &past.Pin.Value
			}
		}
		c.Related = append(c.Related, related)
	}
}

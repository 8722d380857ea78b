// Package repeats folds a file's repeated measurements of a series into one result.
package repeats

import (
	"fmt"

	"gatehouse/warehouse/result"
)

// Merger collects one run's results. The zero value is ready to use.
type Merger struct {
	results []result.Result
	index   map[string]int
}

// Add takes a normalized result with one value, or one warm-up value. A repeat becomes a sample,
// and one failure among the repeats fails the series.
func (m *Merger) Add(res result.Result) error {
	key := res.Key()
	i, repeated := m.index[key]
	if !repeated {
		if m.index == nil {
			m.index = map[string]int{}
		}
		m.index[key], m.results = len(m.results), append(m.results, res)
		return nil
	}
	merged := &m.results[i]
	switch {
	case merged.Unit != res.Unit:
		return fmt.Errorf("%s is in %q here but in %q above: give each unit its own metric", res.Series, res.Unit, merged.Unit)
	case merged.Better != res.Better:
		return fmt.Errorf("%s is better %q here but %q above: make them agree", res.Series, res.Better, merged.Better)
	}
	if merged.Value != nil {
		merged.Samples, merged.Value = []float64{*merged.Value}, nil
	}
	merged.Warmup = append(merged.Warmup, res.Warmup...)
	if res.Value != nil {
		merged.Samples = append(merged.Samples, *res.Value)
	} else if merged.Outcome == result.OK {
		merged.Outcome, merged.Message = res.Outcome, res.Message
	}
	return nil
}

// Results returns the results in the order in which they first appeared.
// Those with samples get their value when they are normalized.
func (m *Merger) Results() []result.Result { return m.results }

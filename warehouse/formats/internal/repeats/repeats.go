// Package repeats folds a file's repeated measurements of a series into one result.
package repeats

import (
	"fmt"

	"gatehouse/warehouse/result"
)

// Limits on one run.
const (
	MaxSeries    = 500_000
	MaxNameBytes = 16 << 10 // of a series' benchmark, parameters and metric together
)

// ErrTooMany is the error for a run with more than MaxSeries series.
var ErrTooMany = fmt.Errorf("one run has more than the limit of %d series: check that no name or parameter holds a time or an id, or split the file", MaxSeries)

// Merger collects one run's results. The zero value is ready to use.
type Merger struct {
	results []result.Result
	index   map[string]int
}

// Add takes a normalized result. A repeat adds its samples or else its value to the
// samples, and one failure among the repeats fails the series.
func (m *Merger) Add(res result.Result) error {
	key := res.Key()
	i, repeated := m.index[key]
	switch {
	case repeated:
		return Merge(&m.results[i], res)
	case len(m.results) == MaxSeries:
		return ErrTooMany
	case len(key) > MaxNameBytes:
		return fmt.Errorf("the name and parameters of %.40q are longer than the limit of %d bytes: shorten them", res.Benchmark, MaxNameBytes)
	case m.index == nil:
		m.index = map[string]int{}
	}
	m.index[key], m.results = len(m.results), append(m.results, res)
	return nil
}

// Merge adds a repeat to the result that it repeats.
func Merge(merged *result.Result, res result.Result) error {
	switch {
	case merged.Outcome != result.OK:
		return nil
	case res.Outcome != result.OK:
		merged.Outcome, merged.Message = res.Outcome, res.Message
		return nil
	case merged.Unit != res.Unit:
		return fmt.Errorf("%s is in %q here but in %q above: give each unit its own metric", res.Series, res.Unit, merged.Unit)
	case merged.Better != res.Better:
		return fmt.Errorf("%s is better %q here but %q above: make them agree", res.Series, res.Better, merged.Better)
	}
	if merged.Value != nil && len(merged.Samples) == 0 {
		merged.Samples = []float64{*merged.Value}
	}
	merged.Value, merged.Warmup = nil, append(merged.Warmup, res.Warmup...)
	merged.Samples = append(merged.Samples, res.Samples...)
	if res.Value != nil && len(res.Samples) == 0 {
		merged.Samples = append(merged.Samples, *res.Value)
	}
	return nil
}

// Results returns the results in the order in which they first appeared.
// Those with samples get their value when they are normalized.
func (m *Merger) Results() []result.Result { return m.results }

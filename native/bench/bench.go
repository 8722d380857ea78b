// Package bench is what the built-in suites share: how a benchmark is
// described, sampled and reported.
package bench

import (
	"errors"
	"time"

	"gatehouse/internal/stats"
)

// Reasons for having no values that are told apart from a crash.
var (
	ErrWrong       = errors.New("wrong result")
	ErrOutOfMemory = errors.New("out of memory")
	ErrSkipped     = errors.New("skipped") // the case cannot apply to this device
)

// Case is one benchmark with one choice of parameters.
type Case struct {
	Benchmark string
	Params    map[string]string
	Metrics   []Metric
}

// Metric is one figure that a Case yields.
type Metric struct {
	Name     string
	Unit     string // a base unit: "s", "B", "B/s", "tokens/s"
	Higher   bool   // more is better
	Restates string // the metric that this one is computed from
}

// Values is what was measured for one Metric. It has no samples where the
// engine cannot supply the figure.
type Values struct {
	Value   *float64 // where it is not the median of Samples
	Warmup  []float64
	Samples []float64
	PerStep []float64 // the metric's course from step 1 on, where that is of interest
	Note    string    // a caveat, such as a limit having cut sampling short
	Overdue bool      // sampling ran into its time limit

	Began, Ended time.Time // of sampling, after warm-up
}

// Single is a figure that has one value.
func Single(value float64) Values { return Values{Samples: []float64{value}} }

// Rate turns durations into work per second.
func (v Values) Rate(work float64) Values {
	convert := func(durations []float64) []float64 {
		var rates []float64
		for _, seconds := range durations {
			rates = append(rates, work/seconds)
		}
		return rates
	}
	rates := Values{Warmup: convert(v.Warmup), Samples: convert(v.Samples), PerStep: convert(v.PerStep), Began: v.Began, Ended: v.Ended}
	if len(v.Samples) > 0 {
		// The median of an even number of rates is not the rate of the median time.
		rates.Value = new(work / stats.Median(v.Samples))
	}
	return rates
}

// Recorder hears of a suite's work as it happens, so that a crash loses only
// what had not finished.
type Recorder interface {
	// Expect announces a case before anything is measured, and reports whether
	// it is wanted. Every wanted case is later passed to Record or Fail.
	Expect(c Case) bool
	// Record takes one Values for each of the case's Metrics, in their order.
	Record(c Case, values ...Values)
	// Fail takes the reason why a case has no values.
	Fail(c Case, cause error)
	// Found notes the version of a piece of software that is being measured.
	Found(software, version string)
}

package worker

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"gatehouse/native/bench"
	"gatehouse/warehouse/result"
)

// entry is one line on a channel. A result is sent twice: without an outcome
// when it is announced, and with one when it is known. Its span counts from
// the moment of sending, since the worker may be on a host with another clock.
type entry struct {
	Results  []result.Result   `json:"results,omitempty"`
	Versions map[string]string `json:"versions,omitempty"`
	Position *position         `json:"position,omitempty"`
	Shared   []byte            `json:"shared,omitempty"` // from worker 0, by way of the supervisor, to all
	Death    *death            `json:"death,omitempty"`
}

// journal is the bench.Recorder of a worker.
type journal struct {
	only     []result.Series
	follower bool // leaves the results to worker 0

	mutex   sync.Mutex
	entries *json.Encoder
	err     error // of the first entry that could not be written
}

func (j *journal) write(e entry) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	if !j.follower || e.Position != nil {
		j.err = cmp.Or(j.err, j.entries.Encode(e))
	}
}

func (j *journal) failure() error {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	return j.err
}

func (j *journal) Found(software, version string) {
	j.write(entry{Versions: map[string]string{software: version}})
}

func (j *journal) Expect(c bench.Case) bool {
	wanted := j.only == nil || slices.ContainsFunc(j.only, func(s result.Series) bool {
		return s.Benchmark == c.Benchmark && maps.Equal(s.Params, c.Params)
	})
	if wanted {
		j.write(entry{Results: resultsOf(c)})
	}
	return wanted
}

func (j *journal) Record(c bench.Case, values ...bench.Values) {
	results := resultsOf(c)
	var span result.Span
	if i := slices.IndexFunc(values, func(v bench.Values) bool { return !v.Began.IsZero() }); i >= 0 {
		span = result.Span{From: time.Until(values[i].Began).Seconds(), To: time.Until(values[i].Ended).Seconds()}
	}
	for i, v := range values {
		r := &results[i]
		r.Span = span
		r.Outcome, r.Samples, r.Warmup, r.Message = result.OK, v.Samples, v.Warmup, v.Note
		r.Value = v.Value
		if len(v.Samples) == 0 {
			r.Outcome, r.Message = result.Skipped, cmp.Or(v.Note, "the engine does not report this figure")
		}
		for step, value := range v.PerStep {
			r.Curve = result.Curve{Axis: "step", X: append(r.Curve.X, float64(step+1)), Y: append(r.Curve.Y, value)}
		}
	}
	j.write(entry{Results: results})
}

func (j *journal) Fail(c bench.Case, cause error) {
	outcome := result.Failed
	switch {
	case errors.Is(cause, bench.ErrWrong):
		outcome = result.Wrong
	case errors.Is(cause, bench.ErrOutOfMemory):
		outcome = result.OutOfMemory
	case errors.Is(cause, bench.ErrSkipped):
		outcome = result.Skipped
	}
	results := resultsOf(c)
	for i := range results {
		results[i].Outcome, results[i].Message = outcome, strings.TrimPrefix(cause.Error(), bench.ErrSkipped.Error()+": ")
	}
	j.write(entry{Results: results})
}

func resultsOf(c bench.Case) []result.Result {
	results := make([]result.Result, len(c.Metrics))
	for i, metric := range c.Metrics {
		results[i] = result.Result{
			Series:   result.Series{Benchmark: c.Benchmark, Params: c.Params, Metric: metric.Name},
			Unit:     metric.Unit,
			Better:   result.Lower,
			Restates: metric.Restates,
		}
		if metric.Higher {
			results[i].Better = result.Higher
		}
	}
	return results
}

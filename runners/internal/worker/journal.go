package worker

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"gatehouse/native"
	"gatehouse/warehouse/result"
)

// entry is one line of the journal. A result is written twice: without an
// outcome when it is announced, and with one when it is known.
type entry struct {
	Results  []result.Result   `json:"results,omitempty"`
	Versions map[string]string `json:"versions,omitempty"`
}

// journal is the native.Recorder of a worker.
type journal struct {
	entries *json.Encoder
	only    []result.Series
	err     error // of the first entry that could not be written
}

func (j *journal) write(e entry) { j.err = cmp.Or(j.err, j.entries.Encode(e)) }

func (j *journal) Found(software, version string) {
	j.write(entry{Versions: map[string]string{software: version}})
}

func (j *journal) Expect(c native.Case) bool {
	wanted := j.only == nil || slices.ContainsFunc(j.only, func(s result.Series) bool {
		return s.Benchmark == c.Benchmark && maps.Equal(s.Params, c.Params)
	})
	if wanted {
		j.write(entry{Results: resultsOf(c)})
	}
	return wanted
}

func (j *journal) Record(c native.Case, values ...native.Values) {
	results := resultsOf(c)
	for i, v := range values {
		r := &results[i]
		r.Outcome, r.Samples, r.Warmup, r.Message = result.OK, v.Samples, v.Warmup, v.Note
		if len(v.Samples) == 0 {
			r.Outcome, r.Message = result.Skipped, cmp.Or(v.Note, "the engine does not report this figure")
		}
		for step, value := range v.PerStep {
			r.Curve = result.Curve{Axis: "step", X: append(r.Curve.X, float64(step+1)), Y: append(r.Curve.Y, value)}
		}
	}
	j.write(entry{Results: results})
}

func (j *journal) Fail(c native.Case, cause error) {
	outcome := result.Failed
	switch {
	case errors.Is(cause, native.ErrWrong):
		outcome = result.Wrong
	case errors.Is(cause, native.ErrOutOfMemory):
		outcome = result.OutOfMemory
	case errors.Is(cause, native.ErrSkipped):
		outcome = result.Skipped
	}
	results := resultsOf(c)
	for i := range results {
		results[i].Outcome, results[i].Message = outcome, strings.TrimPrefix(cause.Error(), native.ErrSkipped.Error()+": ")
	}
	j.write(entry{Results: results})
}

func resultsOf(c native.Case) []result.Result {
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

// replay returns the last word on each result, in the order of announcement.
// It passes over a line that was cut short by its writer's death.
func replay(text []byte) result.Run {
	run := result.Run{Environment: map[string]string{}}
	places := map[string]int{}
	for line := range bytes.Lines(text) {
		var e entry
		if json.Unmarshal(line, &e) != nil {
			continue
		}
		maps.Copy(run.Environment, e.Versions)
		for _, r := range e.Results {
			place, seen := places[r.Key()]
			switch {
			case !seen:
				places[r.Key()] = len(run.Results)
				run.Results = append(run.Results, r)
			case r.Outcome != "": // not just another rank's announcement
				run.Results[place] = r
			}
		}
	}
	return run
}

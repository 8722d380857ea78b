package nativeworker

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"gatehouse/native/bench"
	"gatehouse/runners/internal/ranks"
	"gatehouse/warehouse/result"
)

// caseReport is what worker 0 says of a case. A result is sent twice: without an
// outcome when it is announced, and with one when it is known. Its span counts
// from the moment of sending, since the worker may be on a host with another clock.
type caseReport struct {
	Results  []result.Result   `json:"results,omitempty"`
	Versions map[string]string `json:"versions,omitempty"`
}

// recorder is a worker's end of its connection, and its bench.Recorder.
type recorder struct {
	rank    int
	only    []result.Series
	replies <-chan ranks.Reply
	lost    error // why the first report that could not be sent was not

	mutex    sync.Mutex
	messages *json.Encoder
}

func (rec *recorder) send(m ranks.Message) error {
	rec.mutex.Lock()
	defer rec.mutex.Unlock()
	m.Rank = rec.rank
	return rec.messages.Encode(m)
}

func (rec *recorder) report(r caseReport) {
	if rec.rank == 0 {
		rec.lost = cmp.Or(rec.lost, rec.send(ranks.Message{Report: r}))
	}
}

// ask waits for the reply to worker 0's message. No worker can go on without it.
func (rec *recorder) ask(m ranks.Message) ranks.Reply {
	if rec.rank == 0 {
		if err := rec.send(m); err != nil {
			fmt.Fprintln(os.Stderr, "ask the supervisor:", err)
			os.Exit(1)
		}
	}
	return <-rec.replies
}

func (rec *recorder) share(own []byte) (shared []byte, err error) {
	text, err := json.Marshal(own)
	if err == nil {
		err = json.Unmarshal(rec.ask(ranks.Message{Shared: text}).Shared, &shared)
	}
	return shared, err
}

func (rec *recorder) Next(p bench.Progress) bench.Order {
	return rec.ask(ranks.Message{Progress: &p}).Order
}

func (rec *recorder) Found(software, version string) {
	rec.report(caseReport{Versions: map[string]string{software: version}})
}

func (rec *recorder) Expect(c bench.Case) bool {
	wanted := rec.only == nil || slices.ContainsFunc(rec.only, func(s result.Series) bool {
		return s.Benchmark == c.Benchmark && maps.Equal(s.Params, c.Params)
	})
	if wanted {
		rec.report(caseReport{Results: resultsOf(c)})
	}
	return wanted
}

func (rec *recorder) Record(c bench.Case, values ...bench.Values) {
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
	rec.report(caseReport{Results: results})
}

func (rec *recorder) Fail(c bench.Case, cause error) {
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
	rec.report(caseReport{Results: results})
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

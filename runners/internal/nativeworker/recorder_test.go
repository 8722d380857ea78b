package nativeworker

import (
	"bytes"
	"encoding/json"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gatehouse/native/bench"
	"gatehouse/runners/internal/process"
	"gatehouse/runners/internal/ranks"
	"gatehouse/warehouse/result"
)

func TestWhatFinishedIsKept(t *testing.T) {
	var channel bytes.Buffer
	record := &recorder{messages: json.NewEncoder(&channel)}
	finished := bench.Case{Benchmark: "finished", Metrics: []bench.Metric{{Name: "time"}, {Name: "memory"}}}
	skipped := bench.Case{Benchmark: "skipped", Metrics: finished.Metrics[:1]}
	record.Expect(finished)
	record.Expect(skipped)
	record.Expect(bench.Case{Benchmark: "cut off", Metrics: skipped.Metrics})
	record.Record(finished, bench.Values{Samples: []float64{2}, Note: "cut short"}, bench.Values{})
	record.Fail(skipped, fmt.Errorf("%w: no GPU", bench.ErrSkipped))

	var progress string
	results := newResultSet(func(done, total int, _ string) { progress += fmt.Sprintf("%d/%d ", done, total) })
	for entries := json.NewDecoder(&channel); entries.More(); {
		var e caseReport
		if err := entries.Decode(&ranks.Message{Report: &e}); err != nil {
			t.Fatal(err)
		}
		results.add(e)
	}
	results.failUnfinished(process.Ending{Outcome: result.Failed, Reason: "ended early"})

	got := []string{progress}
	for _, r := range results.run.Results {
		got = append(got, fmt.Sprintf("%s %v%s", r.Outcome, r.Samples, r.Message))
	}
	want := []string{"0/1 0/2 0/3 1/3 2/3 ", "ok [2]cut short", "skipped []the engine does not report this figure",
		"skipped []no GPU", "failed []not finished: the worker ended early"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

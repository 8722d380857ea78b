package worker

import (
	"bytes"
	"encoding/json"
	"testing"

	"gatehouse/native"
	"gatehouse/warehouse/result"
)

func TestReplayKeepsWhatFinished(t *testing.T) {
	var text bytes.Buffer
	record := &journal{entries: json.NewEncoder(&text)}
	finished := native.Case{Benchmark: "finished", Metrics: []native.Metric{{Name: "time"}, {Name: "memory"}}}
	cutOff := native.Case{Benchmark: "cut off", Metrics: finished.Metrics[:1]}
	record.Expect(finished)
	record.Expect(cutOff)
	record.Record(finished, native.Values{Samples: []float64{2}}, native.Values{})
	record.Expect(finished) // by a slower rank
	record.Record(cutOff, native.Values{Samples: []float64{3}})

	got := replay(text.Bytes()[:text.Len()-5]).Results
	if len(got) != 3 || got[0].Outcome != result.OK || got[0].Samples[0] != 2 || got[1].Outcome != result.Skipped || got[2].Outcome != "" {
		t.Errorf("got %+v", got)
	}
}

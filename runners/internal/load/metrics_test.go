package load

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat"

	"gatehouse/warehouse/result"
)

func replyOf(tokens int, milliseconds ...time.Duration) reply {
	for i := range milliseconds {
		milliseconds[i] *= time.Millisecond
	}
	return reply{chunks: milliseconds, inputTokens: 10, outputTokens: tokens}
}

// sampleTrial lasts two seconds. One reply has two tokens in each chunk, one is a single token, and one failed.
func sampleTrial() Trial {
	start := time.Now()
	return Trial{From: start, To: start.Add(2 * time.Second), replies: []reply{
		replyOf(3, 100, 110, 140), replyOf(5, 200, 300, 400), replyOf(1, 600), {err: errors.New("HTTP 429")}}}
}

func byMetric(results []result.Result) map[string]result.Result {
	found := map[string]result.Result{}
	for _, r := range results {
		found[r.Metric] = r
	}
	return found
}

func TestDefinitions(t *testing.T) {
	report := Scoring{Goodput: Goodput{TTFT: 600 * time.Millisecond, TPOT: 30 * time.Millisecond}, LoadTime: time.Second}
	got := byMetric(report.Results(Level{Requests: 4, MaxErrors: 25}, sampleTrial()))
	for metric, want := range map[string]float64{
		"ttft_p50": 0.2, "ttft_p95": 0.56, "ttft_p99": 0.592, "tpot_p50": 0.035, "tpot_p99": 0.0497, "itl_p50": 0.065, "itl_p95": 0.1,
		"latency_p50": 0.4, "latency_p95": 0.58, "request_throughput": 1.5, "output_throughput": 4.5, "total_throughput": 19.5,
		"goodput": 1, "error_rate": 25, "load_time": 1, "prompt_length": 10,
	} {
		if r := got[metric]; r.Value == nil || math.Abs(*r.Value-want) > 1e-12 {
			t.Errorf("%s is %+v, want %g", metric, r, want)
		}
	}
}

func TestTooManyErrorsFailTheLevel(t *testing.T) {
	for _, r := range (Scoring{}).Results(Level{Requests: 4, MaxErrors: 24}, sampleTrial()) {
		if (r.Outcome == result.Failed) == (r.Metric == "error_rate") || r.Message != "1 of 4 requests failed: HTTP 429" {
			t.Errorf("%s is %q: %s", r.Metric, r.Outcome, r.Message)
		}
	}
}

func TestFailuresAreCountedByKind(t *testing.T) {
	sum := tally{sent: 9, failures: []error{errStalled, errors.New("broke after 3 chunks"), errors.New("broke after 12 chunks")}}
	if got := sum.whatFailed(); got != "3 of 9 requests failed: 2 × broke after 3 chunks; 1 × the stream stalled" {
		t.Error(got)
	}
}

func TestABufferedReplyHasNoTimePerToken(t *testing.T) {
	trial := sampleTrial()
	trial.replies = []reply{replyOf(16, 500)}
	if r := byMetric(Scoring{}.Results(Level{Requests: 1}, trial))["tpot_p50"]; r.Outcome != result.Failed {
		t.Errorf("got %+v", r)
	}
}

func TestTailsAreGatedOnlyWithEnoughRequests(t *testing.T) {
	for requests, want := range map[int]string{
		199:  "ttft_p50 tpot_p50 latency_p50 output_throughput",
		200:  "ttft_p50 ttft_p95 tpot_p50 tpot_p95 itl_p95 latency_p50 output_throughput",
		1000: "ttft_p50 ttft_p95 ttft_p99 tpot_p50 tpot_p95 tpot_p99 itl_p95 itl_p99 latency_p50 output_throughput",
	} {
		var gated []string
		for _, r := range (Scoring{Judge: []string{"latency_p50"}}).Results(Level{Requests: requests}, sampleTrial()) {
			if r.Restates == "" {
				gated = append(gated, r.Metric)
			}
		}
		if got := strings.Join(gated, " "); got != want {
			t.Errorf("%d requests: got %s", requests, got)
		}
	}
}

func TestOverheadDisturbsOnlyWhereItMatters(t *testing.T) {
	for measured, want := range map[overhead]string{
		{delay: 3 * time.Millisecond, busy: 0.5}: "",
		{delay: 12 * time.Millisecond}:           "late on average",
		{busy: 0.95}:                             "95% of its processors",
	} {
		trial := sampleTrial()
		trial.overhead = measured
		got := Scoring{}.Results(Level{Requests: 4, MaxErrors: 100}, trial)[0].Disturbed
		if (got == "") != (want == "") || !strings.Contains(got, want) {
			t.Errorf("%+v gives %q, want %q", measured, got, want)
		}
	}
}

func TestArrivalsArePoisson(t *testing.T) {
	offsets := arrivals(10_000, 50)
	var gaps []float64
	for i, at := range offsets[1:] {
		gaps = append(gaps, (at - offsets[i]).Seconds())
	}
	mean, deviation := stat.MeanStdDev(gaps, nil)
	if offsets[len(offsets)-1] != 200*time.Second || math.Abs(deviation/mean-1) > 0.05 || !slices.Equal(offsets, arrivals(10_000, 50)) {
		t.Errorf("they end at %s, with gaps of %g ± %g", offsets[len(offsets)-1], mean, deviation)
	}
}

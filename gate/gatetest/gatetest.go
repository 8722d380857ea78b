// Package gatetest makes up verdicts for the tests of the outputs.
package gatetest

import (
	"crypto/sha256"
	"fmt"
	"math"
	"strconv"
	"time"

	"gatehouse/baselines"
	"gatehouse/baselines/trends/trendstest"
	"gatehouse/gate"
	"gatehouse/gate/cause"
	"gatehouse/warehouse/result"
)

const testbed = "8x H100 80GB HBM3"

// Hostile tries every way out of being text.
const Hostile = "x|y\\| `` ` <img src=x onerror=alert(1)> </script><script>window.pwned=1</script> <!-- " +
	"@octocat #123 GH-7 www.example.com [a](http://example.com) **b** :tada: $x$\r\n::error::boom ##[error]boom \x1b[31m\u202e"

// New returns a verdict on the findings, against a baseline of 20 runs.
func New(findings ...gate.Finding) *gate.Verdict {
	v := &gate.Verdict{
		Version: gate.VerdictVersion, Outcome: gate.Pass, Commit: commit(-1), Branch: "fused-optimizer", PullRequest: 7,
		Testbeds: []string{testbed}, Confidence: 0.95, Attempts: 1, MaxAttempts: 3,
		Baseline: gate.Baseline{Branch: "main", Commit: commit(19), Runs: 20},
		Counts:   map[gate.Status]int{}, Series: findings, Timeline: timeline(20),
	}
	for _, f := range findings {
		v.Counts[f.Status]++
		v.Attempts = max(v.Attempts, len(f.Values))
		if f.Blocking && !f.Undecided {
			v.Outcome = gate.Fail
		} else if f.Blocking && v.Outcome == gate.Pass {
			v.Outcome = gate.Undecided
		}
	}
	return v
}

func commit(i int) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strconv.Itoa(i))))[:40]
}

func timeline(runs int) []gate.PastRun {
	past := make([]gate.PastRun, runs)
	for i := range past {
		past[i] = gate.PastRun{Run: "run" + strconv.Itoa(i), Commit: commit(i), Time: time.Date(2026, 3, 1, 9*i, 0, 0, 0, time.UTC)}
	}
	return past
}

func history(level float64, runs int) gate.History {
	var h gate.History
	for i := range runs {
		h.Runs = append(h.Runs, i)
		h.Values = append(h.Values, level*(1+0.012*math.Sin(float64(i*i)+level*1e4)))
	}
	return h
}

func samples(median float64) gate.Distribution {
	d := gate.Distribution{Count: 60}
	for i := range 21 {
		d.Quantiles = append(d.Quantiles, median*(1+0.004*math.Tan(float64(i-10)/7.3)))
	}
	return d
}

// Finding is a step time of 412 ms that changed by percent.
func Finding(benchmark string, status gate.Status, percent float64) gate.Finding {
	return timed(result.Series{Benchmark: benchmark, Metric: "step_time"}, 0.412, status, percent)
}

// Collective is one size of an all_reduce sweep whose time changed by percent.
func Collective(size uint64, placement string, status gate.Status, percent float64) gate.Finding {
	params := result.Params{"size": strconv.FormatUint(size, 10), "placement": placement, "ranks": "8", "type": "float"}
	seconds := 20e-6 + float64(size)/270e9
	f := timed(result.Series{Benchmark: "nccl/all_reduce", Params: params, Metric: "time"}, seconds, status, percent)
	bandwidth := gate.Related{Metric: "bus_bandwidth", Unit: "B/s", Baseline: new(1.75 * float64(size) / seconds)}
	if f.Value != nil {
		bandwidth.Value = new(1.75 * float64(size) / *f.Value)
	}
	f.Related = []gate.Related{bandwidth}
	return f
}

func timed(series result.Series, baseline float64, status gate.Status, percent float64) gate.Finding {
	value := baseline * (1 + percent/100)
	f := gate.Finding{
		Testbed: testbed, Series: series, Unit: "s", Better: result.Lower, Status: status,
		Baseline: &baseline, Value: &value, Values: []float64{value},
		Change:    &gate.Change{Percent: percent, Low: percent - 2.5, High: percent + 2.5},
		Threshold: 5, Detectable: 3, Band: &gate.Band{Low: baseline * 0.975, High: baseline * 1.025},
		BaselineRuns: 20, History: history(baseline, 20), Spread: result.Spread{Samples: 20, CV: 0.004},
	}
	f.Basis, f.Samples = gate.FromHistory, gate.Samples{Run: samples(value), Baseline: samples(baseline)}
	switch status {
	case gate.Regressed:
		f.Blocking, f.Values = true, []float64{value * 0.995, value, value * 1.008}
		for i, tier := range []gate.Severity{gate.Low, gate.Medium, gate.High, gate.Critical} {
			if percent >= []float64{5, 10, 20, 50}[i] {
				f.Severity = tier
			}
		}
	case gate.Failed:
		f.Blocking, f.Reason = true, "It ran out of memory."
		fallthrough
	case gate.Missing:
		f.Value, f.Values, f.Change, f.Samples = nil, nil, nil, gate.Samples{}
	case gate.New:
		f.Baseline, f.Change, f.Band, f.BaselineRuns, f.Detectable, f.History = nil, nil, nil, 0, 0, gate.History{}
		f.Samples.Baseline = gate.Distribution{}
	case gate.Unstable:
		f.Detectable, f.Change.Low, f.Change.High = 12, percent-11, percent+11
	}
	return f
}

// Regression has a sweep whose large sizes regressed, a slower training step,
// and a few series of milder statuses.
func Regression() *gate.Verdict {
	var findings []gate.Finding
	for shift := 20; shift <= 30; shift += 2 {
		for i, placement := range []string{"out-of-place", "in-place"} {
			status, percent := gate.Unchanged, 0.4
			if shift >= 26 {
				status, percent = gate.Regressed, float64(shift-i)
			}
			findings = append(findings, Collective(1<<shift, placement, status, percent))
		}
	}
	large, small := Finding("train/gpt-mini", gate.Regressed, 13.6), Finding("train/gpt-mini", gate.Unchanged, -0.8)
	large.Params, small.Params = result.Params{"batch": "16", "device": "cuda"}, result.Params{"batch": "8", "device": "cuda"}
	v := New(append(findings, large, small, Finding("ops/softmax", gate.Improved, -8.2), Finding("data/loader", gate.Unstable, 3.1))...)
	v.Severity, v.Baseline.Measured = gate.High, true
	v.Causes = []cause.Cause{{
		Kind: "environment", Summary: "the software beneath changed",
		Evidence: "nccl went from 2.27.5 to 2.28.3.", Next: "Measure again with the old version.",
	}}
	note := gate.Note{Code: "thin_history", Text: "1 series has under five baseline runs, so its noise is partly assumed."}
	v.Notes = []gate.Note{note, note}
	return v
}

// Large has n series of one status, ever worse, with 60 runs of history each.
func Large(n int, status gate.Status) *gate.Verdict {
	findings := make([]gate.Finding, n)
	for i := range findings {
		findings[i] = Finding(fmt.Sprintf("ops/kernel%05d", i), status, 6+float64(i)/100)
		findings[i].History = history(0.412+float64(i)*1e-7, 60)
	}
	v := New(findings...)
	v.Timeline, v.Baseline.Runs = timeline(60), 60
	return v
}

// Quoting has text wherever a verdict can hold users' text.
func Quoting(text string) *gate.Verdict {
	first, second := Collective(1024, text, gate.Regressed, 30), Collective(1024, "in-place", gate.Regressed, 20)
	other := Finding(text, gate.Failed, 0)
	other.Params, other.Metric, other.Unit, other.Reason, other.Testbed, other.Suite = result.Params{text: text}, text, text, text, text, text
	first.Unit, first.Related[0].Metric, first.Related[0].Unit = text, text, text
	odd := Finding(text, gate.Status(text), 1)
	odd.Severity, odd.Blocking, odd.Better = gate.Severity(text), true, result.Direction(text)
	v := New(first, second, other, odd)
	v.Commit, v.Branch, v.Baseline.Branch, v.Baseline.Commit, v.Severity = text, text, text, text, gate.Severity(text)
	v.Repository = text
	v.Testbeds, v.Runs, v.Timeline[19].Commit = []string{text}, []string{text}, text
	v.Notes, v.Causes = []gate.Note{{Code: text, Text: text}}, []cause.Cause{{Kind: text, Summary: text, Evidence: text, Next: text}}
	v.Causes[0].Series, v.Causes[0].Changes = first.Series, []baselines.EnvironmentChange{{Name: text, Before: text, After: text}}
	v.Causes[0].Figures = []cause.Figure{{Source: text, Signal: text, Label: text}}
	return v
}

// Malformed has what no judge would produce, but a file or a caller might.
func Malformed() *gate.Verdict {
	nan, inf := math.NaN(), math.Inf(1)
	indexes := Finding("indexes", gate.Regressed, 30)
	indexes.History = gate.History{Runs: []int{-1, 99}, Values: []float64{1, -math.MaxFloat64, math.MaxFloat64}}
	indexes.History.Steps, indexes.Samples.Run.Quantiles = []int{-1, 0, 2, 99}, []float64{nan, inf, 1}
	numbers := Finding("numbers", gate.Unstable, nan)
	numbers.Baseline, numbers.Threshold, numbers.Detectable, numbers.History.Values[19] = &inf, nan, inf, nan
	numbers.Band, numbers.Related = &gate.Band{Low: nan, High: inf}, []gate.Related{{}}
	size := Collective(1, "", gate.Regressed, 1e300)
	size.Params["size"] = "-1"
	v := New(gate.Finding{}, gate.Finding{Status: gate.Regressed, Blocking: true}, indexes, numbers, size)
	v.Counts, v.Testbeds, v.Confidence, v.Baseline.Runs = nil, nil, nan, -1
	return v
}

// Jobs are those of the two weeks that end with trendstest.Eventful.
func Jobs() []gate.Job {
	return []gate.Job{
		{Time: trendstest.Day(15), PullRequest: 1, Outcome: gate.Fail},
		{Time: trendstest.Day(9), PullRequest: 2, Outcome: gate.Pass},
		{Time: trendstest.Day(5), PullRequest: 3, Outcome: gate.Fail, Suspects: 2, Cleared: 1},
		{Time: trendstest.Day(4), PullRequest: 3, Outcome: gate.Pass},
		{Time: trendstest.Day(3), PullRequest: 4, Outcome: gate.Remeasure},
		{Time: trendstest.Day(3), PullRequest: 4, Outcome: gate.Pass, Suspects: 2, Cleared: 2},
		{Time: trendstest.Day(1), Outcome: gate.Pass},
	}
}

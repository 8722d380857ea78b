package harness

import (
	"errors"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gatehouse/native/bench"
)

func TestChooseDevice(t *testing.T) {
	for _, test := range []struct {
		wanted string
		gpus   int
		want   string // empty: an error
	}{
		{"", 0, "cpu"}, {"", 2, "cuda:0"}, {"cuda", 1, "cuda:0"}, {"cuda:1", 2, "cuda:1"}, {"cuda", 0, ""}, {"cuda:2", 2, ""},
	} {
		if got, err := chooseDevice(test.wanted, test.gpus); got != test.want || (err != nil) != (test.want == "") {
			t.Errorf("%+v: got %q, %v", test, got, err)
		}
	}
}

// callLog is a recorder that also hears of every call on its jobs.
type callLog struct{ lines []string }

func (d *callLog) note(words ...any)              { d.lines = append(d.lines, fmt.Sprint(words...)) }
func (d *callLog) Expect(c bench.Case) bool       { return c.Benchmark != "unwanted" }
func (d *callLog) Fail(c bench.Case, cause error) { d.note(c.Benchmark, " failed: ", cause) }
func (d *callLog) Record(c bench.Case, v ...bench.Values) {
	d.note(c.Benchmark, " took ", v[0].Samples)
}
func (*callLog) Found(_, _ string) {}

type notedTrial struct {
	*callLog
	name string
}

func (n notedTrial) Close() { n.note("close ", n.name) }

func (n notedTrial) Sample() (float64, error) {
	n.note(n.name)
	if n.name == "broken" {
		return 0, errors.New("a fault")
	}
	return 1, nil
}

func (notedTrial) Finish(times bench.Values) (map[string]bench.Values, error) {
	return map[string]bench.Values{"time": times}, nil
}

func TestAFailureSparesTheOthersAndUnwantedJobsNeverStart(t *testing.T) {
	for quick, want := range map[bool][]string{
		true:  {"start broken", "start sound", "broken", "sound", "sound", "close broken", "broken failed: a fault", "close sound", "sound took [1]"},
		false: {"start broken", "broken", "close broken", "broken failed: a fault", "start sound", "sound", "sound", "close sound", "sound took [1]"},
	} {
		d := &callLog{}
		var jobs []Job
		for _, name := range []string{"broken", "unwanted", "sound"} {
			jobs = append(jobs, Job{bench.Case{Benchmark: name, Metrics: []bench.Metric{{Name: "time"}}}, func() (Trial, error) {
				d.note("start ", name)
				return notedTrial{d, name}, nil
			}})
		}
		Harness{Quick: quick, Choices: bench.Choices{Timing: bench.Timing{Warmup: 1, Iterations: 1}}}.Announce(jobs, d)()
		if diff := cmp.Diff(want, d.lines); diff != "" {
			t.Errorf("quick %v: %s", quick, diff)
		}
	}
}

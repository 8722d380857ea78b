package runners_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"gatehouse/runners"
	"gatehouse/warehouse/result"
)

// standIn returns a suite that finds testdata/standin.c for CUDA and NCCL, and
// no Python or MPI.
func standIn(t *testing.T, ranks int, fault string) runners.Suite {
	t.Helper()
	if len(runners.Machine().Devices) > 0 {
		t.Skip("the real GPUs would be counted")
	}
	dir := t.TempDir()
	build := exec.Command("cc", "-O2", "-shared", "-fPIC", "testdata/standin.c", "-o", filepath.Join(dir, "libcuda.so.1"))
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	if err := os.Symlink("libcuda.so.1", filepath.Join(dir, "libnccl.so.2")); err != nil {
		t.Fatal(err)
	}
	return runners.Suite{Builtin: "collectives", Transport: "nccl", Ranks: ranks, Env: map[string]string{
		"PATH": dir, "LD_LIBRARY_PATH": dir, "STANDIN_FILE": filepath.Join(dir, "shared"), "STANDIN_FAULT": fault,
	}}
}

// sizes names points of the full sweep on two ranks.
func sizes(bytes ...int) []result.Series {
	var series []result.Series
	for _, size := range bytes {
		series = append(series, result.Series{Benchmark: "nccl/all_reduce", Metric: "time", Params: result.Params{
			"size": strconv.Itoa(size), "type": "float", "op": "sum", "ranks": "2", "placement": "in-place", "rev": "1",
		}})
	}
	return series
}

// outcomes are those of the judged results, in order.
func outcomes(run result.Run) []result.Outcome {
	var found []result.Outcome
	for _, r := range run.Results {
		if r.Restates == "" {
			found = append(found, r.Outcome)
		}
	}
	return found
}

func rankProcesses(log string) []string {
	var ids []string
	for _, match := range regexp.MustCompile(`is process (\d+)`).FindAllStringSubmatch(log, -1) {
		ids = append(ids, match[1])
	}
	return ids
}

func TestNCCL(t *testing.T) {
	suite := standIn(t, 3, "")
	suite.Quick = true
	run := measure(t, suite, runners.Options{})
	wantAllOK(t, run, 4*2*3)
	wantRate(t, find(t, run, "algorithm_bandwidth"), find(t, run, "time"), 16384)
	wantRate(t, find(t, run, "bus_bandwidth"), find(t, run, "time"), 16384*4.0/3)
	if run.Results[0].Benchmark != "nccl/all_reduce" || run.Environment["nccl"] != "2.27.5" {
		t.Errorf("measured %s in %v", run.Results[0].Series, run.Environment)
	}
}

func TestNCCLFaultsSpareSmallerSizes(t *testing.T) {
	const ok, failed = result.OK, result.Failed
	for fault, test := range map[string]struct {
		want    []result.Outcome // of three sizes, then of the suite
		message string           // of the last
	}{
		"wrong":   {[]result.Outcome{ok, result.Wrong, result.Wrong}, "1 of 131072 elements"},
		"full":    {[]result.Outcome{ok, result.OutOfMemory, result.OutOfMemory}, "1 of 2 ranks could not allocate 262144 bytes"},
		"crash":   {[]result.Outcome{ok, failed, failed, failed}, "signal 9 (killed) on rank 1"},
		"network": {[]result.Outcome{ok, failed, failed, failed}, "rank 1: ncclAllReduce: remote process exited"},
	} {
		t.Run(fault, func(t *testing.T) {
			var log bytes.Buffer
			run := measure(t, standIn(t, 2, fault), runners.Options{Only: sizes(1<<10, 64<<10, 256<<10), Log: &log})
			if diff := cmp.Diff(test.want, outcomes(run)); diff != "" {
				t.Error(diff)
			}
			wantText(t, run.Results[len(run.Results)-1].Message, test.message)
			wantGone(t, rankProcesses(log.String()))
		})
	}
}

func TestNCCLHangTimesOut(t *testing.T) {
	suite := standIn(t, 2, "hang")
	suite.Timeout = time.Second
	run := measure(t, suite, runners.Options{Only: sizes(64 << 10)})
	// A slow machine may not get as far as announcing the benchmark.
	if got := slices.Compact(outcomes(run)); !slices.Equal(got, []result.Outcome{result.TimedOut}) {
		t.Errorf("got %v, want only time-outs", summary(run))
	}
	wantText(t, find(t, run, runners.SuiteMetric).Message, "timed out after 1s")
}

// cancellingLog cancels once two ranks have reported.
type cancellingLog struct {
	text   string
	cancel func()
}

func (l *cancellingLog) Write(text []byte) (int, error) {
	if l.text += string(text); len(rankProcesses(l.text)) == 2 {
		l.cancel()
	}
	return len(text), nil
}

func TestCancellingEndsEveryRank(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	log := &cancellingLog{cancel: cancel}
	if _, err := runners.Measure(ctx, standIn(t, 2, "hang"), runners.Options{Log: log}); !errors.Is(err, context.Canceled) {
		t.Errorf("got the error %v, want a cancellation", err)
	}
	wantGone(t, rankProcesses(log.text))
}

func TestNCCLWithMoreRanksThanGPUs(t *testing.T) {
	run := measure(t, standIn(t, 4, ""), runners.Options{})
	wantText(t, find(t, run, runners.SuiteMetric).Message, "rank 3: CUDA sees 3 GPUs")
}

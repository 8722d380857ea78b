package runners_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"gatehouse/internal/testkit/cudatest"
	"gatehouse/native"
	"gatehouse/native/bench"
	"gatehouse/runners"
	"gatehouse/warehouse/result"
)

// standIn returns a maker of suites that find testdata/standin for CUDA and
// NCCL, and no Python or MPI. Unless changed, they take a small all-reduce and
// then one that is large enough to meet the fault.
func standIn(t *testing.T, flags ...string) func(fault string, ranks ...int) runners.Suite {
	t.Helper()
	if len(runners.Machine().Devices) > 0 {
		t.Skip("the real GPUs would be counted")
	}
	dir := t.TempDir()
	cudatest.Find(t).Compile(t, append(flags, "-O1", "-shared", "-fPIC", "testdata/standin/driver.c", "testdata/standin/nccl.c",
		"-lm", "-o", filepath.Join(dir, "libcuda.so.1"))...)
	if err := os.Symlink("libcuda.so.1", filepath.Join(dir, "libnccl.so.2")); err != nil {
		t.Fatal(err)
	}
	return func(fault string, ranks ...int) runners.Suite {
		return runners.Suite{Builtin: "collectives",
			Group:   native.Group{Transport: "nccl", Ranks: ranks, Collectives: []string{"all_reduce"}},
			Choices: bench.Choices{Sizes: []string{"1K", "64K"}, Types: []string{"float"}, Timing: briefly},
			Env:     map[string]string{"PATH": dir, "LD_LIBRARY_PATH": dir, "STANDIN_FILE": filepath.Join(dir, "shared"), "STANDIN_FAULT": fault},
		}
	}
}

func rankProcesses(log string) []string {
	var ids []string
	for _, match := range regexp.MustCompile(`is process (\d+)`).FindAllStringSubmatch(log, -1) {
		ids = append(ids, match[1])
	}
	return ids
}

func TestNCCL(t *testing.T) {
	for name, flags := range map[string][]string{"today's": nil, "without the optional functions": {"-DBEFORE_ALL_TO_ALL"}} {
		t.Run(name, func(t *testing.T) {
			suite := standIn(t, flags...)("", 3, 1)
			suite.Group.Collectives, suite.Choices.Types, suite.Choices.Sizes = nil, everyType, []string{"10000"}
			run := measure(t, suite, runners.Options{})
			// NCCL has no all-to-all or send/receive in place.
			if want := slices.Repeat([]result.Outcome{result.OK}, 2*len(everyType)*(7*2-2)); !slices.Equal(outcomes(run), want) {
				t.Fatalf("got %d cases, want %d that are ok: %v", len(outcomes(run)), len(want), failures(run))
			}
			wantBandwidths(t, run)
			wantText(t, run.Results[0].Message, "one rank crosses no link")
			if run.Results[0].Benchmark != "nccl/all_reduce" || run.Environment["nccl"] != "2.27.5" {
				t.Errorf("measured %s in %v", run.Results[0].Series, run.Environment)
			}
		})
	}
}

func TestEveryCollectiveIsChecked(t *testing.T) {
	suiteWith := standIn(t)
	for _, fault := range []string{"wrong", "idle"} {
		suite := suiteWith(fault, 2)
		suite.Group.Collectives, suite.Choices.Sizes, suite.Quick = nil, []string{"128K"}, true
		for _, r := range measure(t, suite, runners.Options{}).Results {
			// Rank 1 receives nothing from a reduce.
			if spared := r.Benchmark == "nccl/reduce"; spared != (r.Outcome == result.OK) || !spared && r.Outcome != result.Wrong {
				t.Errorf("with the fault %q, %s is %s", fault, r.Series, r.Outcome)
			}
		}
	}
}

func TestNCCLFaults(t *testing.T) {
	suiteWith := standIn(t)
	for fault, test := range map[string]struct {
		outcome result.Outcome // of the larger size
		message string         // of the last result
	}{
		"wrong":   {result.Wrong, "1 of the elements"},
		"full":    {result.OutOfMemory, "1 of 2 ranks could not allocate"},
		"crash":   {result.Failed, "signal 9 (killed) on rank 1"},
		"network": {result.Failed, "rank 1, in all_reduce of 16384 × float: NCCL: remote process exited or there was a network error (error 6): the peer hung up"},
		"stuck":   {result.TimedOut, "without progress: rank 1 was in all_reduce of 16384 × float"},
		"freeze":  {result.TimedOut, "without progress: rank 1 stopped answering"},
		"stall":   {result.TimedOut, "every rank was in all_reduce of 16384 × float, so suspect a link"},
	} {
		t.Run(fault, func(t *testing.T) {
			t.Parallel()
			suite := suiteWith(fault, 2)
			wantSecondCollectiveToEnd(t, suite, test.outcome, test.message)
		})
	}
}

// remoteShell behaves as ssh does: the command gets none of the caller's
// variables, and is no descendant that the caller could kill.
const remoteShell = `#!/bin/sh
echo "reaching $1" >&2
if [ "$1" = unplugged ]; then echo "no route to host" >&2; exit 255; fi
printf 'a login script prints this'
PATH=/usr/bin:/bin
env -i PATH=$PATH setsid --fork sh -c "$2" | cat
`

func TestNCCLOnSeveralHosts(t *testing.T) {
	suiteWith, dir := standIn(t), t.TempDir()
	write(t, dir, "remote", remoteShell)
	across := func(fault string, hosts ...string) (result.Run, string) {
		suite := suiteWith(fault, 4)
		suite.Group.Hosts, suite.Group.RemoteShell = hosts, filepath.Join(dir, "remote")
		suite.Env["PATH"], suite.Env["AWKWARD"] = "/usr/bin:/bin", `it's "$quoted"`
		if fault == "freeze" {
			suite.Group.RankTimeout = 3 * time.Second
		}
		var log bytes.Buffer
		return measure(t, suite, runners.Options{Log: &log}), log.String()
	}

	run, log := across("", "localhost", "node2")
	wantAllOK(t, run, 4*3)
	wantText(t, log, "rank 1 on GPU 1", "rank 2 on GPU 0", "rank 3 on GPU 1")
	if got := strings.Count(log, "reaching node2"); got != 2 || run.Results[0].Params["hosts"] != "2" {
		t.Errorf("%d ranks were remote in %s", got, run.Results[0].Series)
	}

	run, log = across("freeze", "node1", "node2")
	wantText(t, find(t, run, result.SuiteMetric).Message, "rank 1 (node1) stopped answering")
	wantGone(t, rankProcesses(log))

	run, _ = across("", "localhost", "unplugged")
	wantText(t, find(t, run, result.SuiteMetric).Message, "status 255 on rank", "(unplugged)", "no route to host")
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
	if _, err := runners.Measure(ctx, standIn(t)("stall", 2), runners.Options{Log: log}); !errors.Is(err, context.Canceled) {
		t.Errorf("got the error %v, want a cancellation", err)
	}
	wantGone(t, rankProcesses(log.text))
}

func TestNCCLWithMoreRanksThanGPUs(t *testing.T) {
	suite := standIn(t)("", 4, 2)
	run := measure(t, suite, runners.Options{})
	wantText(t, find(t, run, result.SuiteMetric).Message, "rank 3: CUDA sees 3 GPUs")
	if first := run.Results[0]; first.Outcome != result.OK || first.Params["ranks"] != "2" {
		t.Errorf("the smaller count was not spared: %v", summary(run))
	}

	suite.Env["NCCL_MULTI_RANK_GPU_ENABLE"] = "1"
	wantAllOK(t, measure(t, suite, runners.Options{}), 2*4*3)
}

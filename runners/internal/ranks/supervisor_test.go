package ranks

import (
	"encoding/json"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"gatehouse/native/bench"
	"gatehouse/runners/internal/process"
	"gatehouse/warehouse/result"
)

func shellLaunch(t *testing.T, script string) Launch {
	return Launch{Job: process.Job{Dir: t.TempDir(), Env: os.Environ(), Timeout: time.Minute}, Agent: []string{"/bin/sh", "-c", script},
		Assignments: []any{"first", "second"}, Ranks: 2, Finished: func() bool { return true }}
}

// Each agent reports the replies that it gets, and the first sends what prompts them.
const echoingAgent = `
read -r start
case $start in *first*) rank=0;; *) rank=1;; esac
printf 'a login script prints this\n'
for line in '"shared": 29500' '"progress": {"schedule": {"fewest": 2, "most": 2}}' '"progress": {"rounds": [[1], [1]]}'; do
	[ $rank = 1 ] || echo "{\"rank\": 0, $line}"
	read -r reply
	echo "{\"rank\": $rank, \"report\": {\"Rank\": $rank, \"Reply\": $reply}}"
done`

func TestEveryRankGetsTheSameReplies(t *testing.T) {
	type echo struct {
		Rank  int
		Reply *Reply
	}
	got := make([][]Reply, 2)
	end, err := Run(t.Context(), shellLaunch(t, echoingAgent), func(e echo) {
		if e.Reply != nil {
			e.Reply.Order.Until = 0
			got[e.Rank] = append(got[e.Rank], *e.Reply)
		}
	})
	want := []Reply{{Shared: json.RawMessage("29500")}, {Order: bench.Order{Rounds: 2}}, {Order: bench.Order{Notes: []string{""}}}}
	if diff := cmp.Diff([][]Reply{want, want}, got); diff != "" || err != nil || end.Outcome != result.OK {
		t.Errorf("%s, %v: %s", end, err, diff)
	}
}

func TestACleanExitWithWorkLeftIsAFailure(t *testing.T) {
	l := shellLaunch(t, `echo '{"rank": 1, "status": 0}'`)
	l.Finished = func() bool { return false }
	if end, err := Run(t.Context(), l, func(struct{}) {}); err != nil || end.Outcome != result.Failed || end.Reason != "exited with status 0 on rank 1" {
		t.Errorf("got %s and %v", end, err)
	}
}

func TestOnlyChosenVariablesGoToOtherHosts(t *testing.T) {
	l := Launch{Job: process.Job{Env: []string{"HOME=/root", "MINE=1", "NCCL_DEBUG=INFO"}}, Env: []string{"ADDED=1"}, Forwarded: []string{"MINE"},
		Assignments: make([]any, 2), Ranks: 4, Hosts: []string{"localhost", "far"}}
	near, far := l.start(0), l.start(1)
	if !slices.Equal(near.Env, l.Env) || !slices.Equal(far.Env, []string{"MINE=1", "NCCL_DEBUG=INFO", "ADDED=1"}) || far.Rank != 2 {
		t.Errorf("got %+v and %+v", near, far)
	}
}

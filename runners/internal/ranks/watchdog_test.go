package ranks

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"gatehouse/runners/internal/process"
	"gatehouse/warehouse/result"
)

var epoch = time.Unix(1000, 0)

// firstAlarm has the ranks report the same counts until the watchdog objects.
func firstAlarm(l Launch, ready bool, counts ...int64) string {
	w := newWatchdog(l, epoch)
	for at := epoch; at.Sub(epoch) < time.Hour; at = at.Add(checkInterval) {
		for index, count := range counts {
			if first := at.Equal(epoch); count > 0 || count == frozen && first {
				w.note(Message{Rank: index, Ready: ready && first, Position: &Position{count, fmt.Sprint("step ", count), lines[count]}}, at)
			}
		}
		if err := w.check(at); err != nil {
			return fmt.Sprintf("at %s: %s", at.Sub(epoch), err)
		}
	}
	return ""
}

const unheard, frozen = -1, 0

var lines = map[int64]string{3: "a.py:3"}

func TestAStallNamesTheRankThatHoldsUpTheRest(t *testing.T) {
	l := Launch{Ranks: 4, Hosts: []string{"a", "b"}, Timeout: 10 * time.Second, NoneBehind: "suspect a link"}
	for want, counts := range map[string][]int64{
		"rank 1 (a) was in step 3, at a.py:3":                               {5, 3, 6, 5},
		"rank 1 (a), rank 2 (b) were in step 4":                             {5, 4, 4, 5},
		"rank 2 (b) stopped answering in or after step 0":                   {5, 5, frozen, 4},
		"every rank was in step 5, so suspect a link":                       {5, 5, 5, 5},
		"every rank was in step 3, rank 0 (a) at a.py:3, so suspect a link": {3, 3, 3, 3},
	} {
		if got := firstAlarm(l, true, counts...); got != "at 10s: timed out after 10s without progress: "+want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestStartingGetsMoreTime(t *testing.T) {
	limited, meeting := Launch{Ranks: 2, Timeout: 10 * time.Second}, Launch{Ranks: 2, NoneStarted: "check the hosts"}
	for want, got := range map[string]string{
		"at 1m10s: timed out after 1m10s without progress: rank 0 never started":           firstAlarm(limited, true, unheard, 1),
		"at 1m10s: timed out after 1m10s without progress: rank 1 was in step 1":           firstAlarm(limited, false, 2, 1),
		"at 3m0s: timed out after 3m0s without progress: no rank started: check the hosts": firstAlarm(meeting, false),
		"": firstAlarm(meeting, true, 1, 1),
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTheWatchdogsOwnSuspensionIsNoStall(t *testing.T) {
	if err := newWatchdog(Launch{Ranks: 2, Timeout: time.Minute}, epoch).check(epoch.Add(time.Hour)); err != nil {
		t.Error(err)
	}
}

func TestTheRanksThatOutliveOneAreEnded(t *testing.T) {
	w := newWatchdog(Launch{Ranks: 2}, epoch)
	w.note(Message{Rank: 1, Status: new(1)}, epoch)
	if early, late := w.check(epoch.Add(launcherGrace)), w.check(epoch.Add(2*launcherGrace)); early != nil || !errors.Is(late, errDeadRank) {
		t.Errorf("got %v and then %v", early, late)
	}
}

func TestTheRankThatEndedFirstForItsOwnReasonIsBlamed(t *testing.T) {
	bystander := Message{Rank: 0, Failure: &Failure{Outcome: result.Failed, Message: "RuntimeError: Connection closed by peer [10.0.0.2]:1"}}
	for want, messages := range map[string][]Message{
		"was ended by signal 9 (killed) on rank 3 (b)":              {bystander, {Rank: 3, Gone: true}, {Rank: 2, Status: new(-15)}, {Rank: 3, Status: new(-9)}},
		"was ended by signal 11 (segmentation fault) on rank 2 (b)": {{Rank: 0, Status: new(1)}, {Rank: 2, Status: new(-11)}, {Rank: 1, Status: new(-9)}},
		"exited with status 3 on rank 1 (a)":                        {{Rank: 2, Status: new(0)}, {Rank: 1, Status: new(3)}, {Rank: 0, Status: new(-15)}},
		"died on rank 2 (b)":                                        {{Rank: 2, Gone: true}, bystander},
		"ran out of memory on rank 1 (a): MemoryError":              {bystander, {Rank: 1, Failure: &Failure{Outcome: result.OutOfMemory, Message: "MemoryError"}}},
		"failed on rank 0 (a): " + bystander.Failure.Message:        {bystander},
		"the job's own reason":                                      {{Rank: 0, Status: new(0)}},
	} {
		w := newWatchdog(Launch{Ranks: 4, Hosts: []string{"a", "b"}}, epoch)
		for _, m := range messages {
			w.note(m, epoch)
		}
		if got, err := w.explain(process.Ending{Outcome: result.Failed, Reason: "the job's own reason"}, false); err != nil || got.Reason != want {
			t.Errorf("got %q and %v, want %q", got.Reason, err, want)
		}
	}
}

package python

import (
	"strings"
	"testing"
	"time"

	"gatehouse/runners/internal/process"
	"gatehouse/warehouse/result"
)

func TestTheRankThatEndedFirstForItsOwnReasonIsBlamed(t *testing.T) {
	bystander := event{Rank: 0, Failure: &report{Outcome: result.Failed, Message: "RuntimeError: Connection closed by peer [10.0.0.2]:1"}}
	for want, events := range map[string][]event{
		"was ended by signal 9 (killed) on rank 3 (b)":       {bystander, {Rank: 3, Gone: true}, {Rank: 2, Status: new(-15)}, {Rank: 3, Status: new(-9)}},
		"died on rank 2 (b)":                                 {{Rank: 2, Gone: true}, bystander},
		"ran out of memory on rank 1 (a): MemoryError":       {bystander, {Rank: 1, Failure: &report{Outcome: result.OutOfMemory, Message: "MemoryError"}}},
		"failed on rank 0 (a): " + bystander.Failure.Message: {bystander},
	} {
		w := newWatch(Plan{Hosts: []string{"a", "b"}}, 4, time.Now())
		for _, e := range events {
			w.note(e, time.Now())
		}
		if got := w.explain(process.Ending{Outcome: result.Failed}); got.Reason != want {
			t.Errorf("got %q, want %q", got.Reason, want)
		}
	}
}

func TestAStallSaysWhoHoldsTheOthersUp(t *testing.T) {
	waiting := &position{Count: 5, Doing: "step 2"}
	for want, second := range map[string]func(elapsed time.Duration) *position{
		"rank 1 never started":            func(time.Duration) *position { return nil },
		"rank 1 was in step 1, at a.py:3": func(time.Duration) *position { return &position{3, "step 1", "a.py:3"} },
		"every rank was in step 2":        func(time.Duration) *position { return waiting },
		"rank 1 stopped answering in or after step 2": func(elapsed time.Duration) *position {
			return map[bool]*position{true: waiting}[elapsed < time.Second]
		},
	} {
		start := time.Now()
		w := newWatch(Plan{Patience: 10 * time.Second}, 2, start)
		w.note(event{Step: &Step{Number: 1}}, start)
		var elapsed time.Duration
		for ; w.check(start.Add(elapsed)) == nil && elapsed < time.Hour; elapsed += pulseInterval {
			w.note(event{Rank: 0, Position: waiting}, start.Add(elapsed))
			w.note(event{Rank: 1, Position: second(elapsed)}, start.Add(elapsed))
		}
		if err := w.check(start.Add(elapsed)); elapsed != 10*time.Second || !strings.HasSuffix(err.Error(), want) {
			t.Errorf("after %s got %v, want %q after 10s", elapsed, err, want)
		}
	}
}

func TestRecoveryCountsFromTheLastStepToTheStartOfTheNext(t *testing.T) {
	var p progress
	for number := 1; number <= 1000; number++ {
		p.noteStep(Step{Number: number, Seconds: 1, Timed: true}, float64(number))
	}
	p.restarts++
	p.noteStep(Step{Number: 991, Seconds: 2}, 1032)
	p.noteStep(Step{Number: 992, Seconds: 1}, 1033)
	if p.lostSteps != 10 || p.recoverySeconds != 30 || len(p.readings()) != mostStepReadings {
		t.Errorf("got %d lost steps, %g s and %d readings", p.lostSteps, p.recoverySeconds, len(p.readings()))
	}
}

func TestHostsThatCannotMeetTimeOutWithoutARankTimeout(t *testing.T) {
	now := time.Now()
	w := newWatch(Plan{Hosts: []string{"a", "b"}, Address: "a"}, 2, now)
	var err error
	for deadline := now.Add(4 * time.Minute); err == nil && now.Before(deadline); now = now.Add(pulseInterval) {
		err = w.check(now)
	}
	if err == nil || !strings.Contains(err.Error(), "every host is up and can reach a") {
		t.Errorf("got %v", err)
	}
}

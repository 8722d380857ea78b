package worker

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestWatchNamesTheRankThatHoldsUpTheRest(t *testing.T) {
	start := time.Unix(1000, 0)
	const unheard, frozen = -1, -2
	for want, steps := range map[string][]int64{
		"rank 1 (b) hung in step 4":           {5, 4, 6},
		"rank 2 (b) stopped answering":        {5, 5, frozen},
		"rank 0 (a) never started":            {unheard, 1, 1},
		"rank 2 (b) waited in step 5 with no": {5, 5, 5},
	} {
		w := newWatch([]rank{{host: "a"}, {host: "b"}, {host: "b"}}, time.Minute, start)
		for at := start; at.Sub(start) <= 2*time.Minute; at = at.Add(pulseInterval) {
			for index, step := range steps {
				if step >= 0 || step == frozen && at.Equal(start) {
					w.note(index, entry{Position: &position{step, fmt.Sprint("step ", step)}}, at)
				}
			}
			switch err := w.check(at); {
			case at.Sub(start) < time.Minute && err != nil:
				t.Errorf("before the limit: %v", err)
			case at.Sub(start) > time.Minute+startAllowance && (err == nil || !strings.Contains(err.Error(), want)):
				t.Errorf("got %v, want %q", err, want)
			}
		}
	}
}

func TestWatchForgivesItsOwnSuspension(t *testing.T) {
	start := time.Unix(1000, 0)
	if err := newWatch(make([]rank, 2), time.Minute, start).check(start.Add(time.Hour)); err != nil {
		t.Error(err)
	}
}

func TestWatchBlamesACrashBeforeItsWitnesses(t *testing.T) {
	w := newWatch(make([]rank, 3), time.Minute, time.Time{})
	w.note(0, entry{Death: &death{Reason: "exited"}}, time.Time{})
	w.note(2, entry{Death: &death{"crashed", true}}, time.Time{})
	w.note(1, entry{Death: &death{"was terminated", true}}, time.Time{})
	if w.dead != "crashed on rank 2" {
		t.Errorf("got %q", w.dead)
	}
	if err := w.check(w.died.Add(2 * time.Second)); !errors.Is(err, errDeadRank) {
		t.Errorf("with the others still running, got %v", err)
	}
}

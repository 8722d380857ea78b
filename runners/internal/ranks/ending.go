package ranks

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"gatehouse/runners/internal/process"
	"gatehouse/warehouse/result"
)

// Ending is how a launch ended.
type Ending struct {
	process.Ending
	Died    bool // a rank ended without saying why
	Refused bool // an allocation was, which is the case's own outcome
}

// stall is the cause with which the watchdog cancels ranks that have stopped advancing.
type stall string

func (s stall) Error() string { return string(s) }

func (s stall) ending(end process.Ending) Ending {
	return Ending{Ending: process.Ending{Outcome: result.TimedOut, Reason: string(s), Tail: end.Tail}}
}

// explain names the rank that is to blame for how the job ended. It returns an
// error if that rank found a mistake in the suite's settings.
func (w *watchdog) explain(end process.Ending, finished bool) (Ending, error) {
	switch {
	case end.Outcome == result.OK && finished && w.died.IsZero():
		return Ending{Ending: end}, nil
	case end.Outcome == result.TimedOut:
		if !w.launch.Unwatched {
			end.Reason += ": " + w.holdup()
		}
		return Ending{Ending: end}, nil
	case len(w.ended) == 0:
		if end.Outcome == result.OK {
			end.Outcome, end.Reason = result.Failed, "ended before it began"
		}
		return Ending{Ending: end}, nil
	}
	culprit, on := w.culprit(), ""
	if culprit.name != "" {
		on = " on " + culprit.name
	}
	if failure := culprit.failure; failure != nil {
		if failure.Setting {
			return Ending{}, errors.New(strings.TrimPrefix(culprit.name+": ", ": ") + failure.Message)
		}
		refused, verb := failure.Outcome == result.OutOfMemory, "failed"
		if refused {
			verb = "ran out of memory"
		}
		end = process.Ending{Outcome: failure.Outcome, Reason: verb + on + ": " + failure.Message, Tail: process.Tail([]byte(failure.Trace))}
		if log := w.launch.Job.Log; log != nil && end.Tail != "" && !refused {
			fmt.Fprintln(log, end.Tail) // as Python would have, since a verdict has room for the exception alone
		}
		return Ending{Ending: end, Refused: refused}, nil
	}
	if culprit.exitedCleanly() && end.Outcome != result.OK {
		return Ending{Ending: end}, nil // an agent or its launcher failed
	}
	end.Reason = "died" + on
	if culprit.status != nil {
		end.Reason = process.DescribeStatus(*culprit.status) + on
	}
	if end.Outcome == result.OutOfMemory {
		end.Reason = "ran out of memory and " + end.Reason
	} else {
		end.Outcome = result.Failed
	}
	return Ending{Ending: end, Died: true}, nil
}

// peerLost matches the errors of a rank that has only noticed another's end.
var peerLost = regexp.MustCompile(`(?i)connection (closed|reset) by|broken pipe|remote process exited|read error`)

// culprit is the first rank that ended for a reason of its own.
func (w *watchdog) culprit() *rank {
	anyCrashed := slices.ContainsFunc(w.ended, (*rank).crashed)
	doubt := func(r *rank) int {
		switch {
		case r.failure != nil && peerLost.MatchString(r.failure.Message):
			return 3
		case r.exitedCleanly():
			return 2
		case anyCrashed && r.failure == nil && !r.crashed():
			return 1 // it may only have noticed the crash
		}
		return 0
	}
	return slices.MinFunc(w.ended, func(a, b *rank) int { return cmp.Compare(doubt(a), doubt(b)) })
}

func (r *rank) exitedCleanly() bool { return r.status != nil && *r.status == 0 }

// crashed leaves out SIGTERM, with which launchers end the other ranks.
func (r *rank) crashed() bool {
	return r.status != nil && *r.status < 0 && *r.status != -int(syscall.SIGTERM)
}

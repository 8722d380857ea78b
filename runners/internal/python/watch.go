package python

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"gatehouse/runners/internal/process"
	"gatehouse/warehouse/result"
)

const (
	pulseInterval = 500 * time.Millisecond
	// startAllowance is for importing and setting up, until the first step.
	startAllowance = time.Minute
	// launchPatience bounds the wait for ranks to start even where steps may take any time.
	launchPatience = 2 * time.Minute
	// silence is how long a rank goes unheard before it is taken to be frozen.
	silence = 4 * pulseInterval
)

// rank is what is known of one.
type rank struct {
	name    string // empty for a lone process
	at      position
	heard   time.Time
	failure *report
	status  *int
}

// watch follows the ranks of a launch, to name the one that ends it or holds it up.
type watch struct {
	patience       time.Duration
	meeting        string // the address at which several hosts do
	ranks          []*rank
	ended          []*rank // in the order heard
	stepped        bool
	moved, checked time.Time
}

func newWatch(plan Plan, count int, now time.Time) *watch {
	w := &watch{patience: plan.Patience, moved: now, checked: now}
	for index := range count {
		r := &rank{name: fmt.Sprintf("rank %d", index)}
		if host := plan.host(index * plan.nodes() / count); host != "" {
			r.name += " (" + host + ")"
		}
		w.ranks = append(w.ranks, r)
	}
	if plan.nodes() > 1 {
		w.meeting = plan.Address
	}
	if count == 0 {
		w.ranks = []*rank{{}}
	}
	return w
}

func (w *watch) note(e event, now time.Time) {
	if e.Rank < 0 && e.Status != nil && w.ranks[0].name == "" {
		e.Rank = 0 // the keeper's child is the lone process itself
	}
	if e.Rank < 0 || e.Rank >= len(w.ranks) {
		return
	}
	r := w.ranks[e.Rank]
	if e.Position != nil {
		if e.Position.Count != r.at.Count {
			w.moved = now
		}
		r.at, r.heard = *e.Position, now
	}
	if e.Step != nil {
		w.stepped, w.moved = true, now
	}
	r.failure, r.status = cmp.Or(r.failure, e.Failure), cmp.Or(r.status, e.Status)
	if (e.Gone || e.Failure != nil || e.Status != nil) && !slices.Contains(w.ended, r) {
		w.ended = append(w.ended, r)
	}
}

// check returns a stall once no rank has advanced for too long.
func (w *watch) check(now time.Time) error {
	if gap := now.Sub(w.checked); gap > silence {
		w.moved = w.moved.Add(gap) // this process was suspended, which is no fault of the ranks
	}
	w.checked = now
	limit := w.patience
	if slices.ContainsFunc(w.ranks, func(r *rank) bool { return r.heard.IsZero() }) {
		limit = cmp.Or(limit, launchPatience)
	}
	if limit > 0 && !w.stepped {
		limit += startAllowance
	}
	if limit == 0 || now.Sub(w.moved) < limit {
		return nil
	}
	return process.Stall(fmt.Sprintf("timed out after %s without progress: %s", limit, w.holdup()))
}

// holdup says which rank the others are waiting for.
func (w *watch) holdup() string {
	byProgress := func(a, b *rank) int { return cmp.Compare(a.at.Count, b.at.Count) }
	last, first := slices.MinFunc(w.ranks, byProgress), slices.MaxFunc(w.ranks, byProgress)
	quietest := slices.MinFunc(w.ranks, func(a, b *rank) int { return a.heard.Compare(b.heard) })
	switch {
	case w.meeting != "" && !slices.ContainsFunc(w.ranks, func(r *rank) bool { return !r.heard.IsZero() }):
		return "no rank started: check that every host is up and can reach " + w.meeting + ", or set rendezvous"
	case quietest.heard.IsZero():
		return cmp.Or(quietest.name, "it") + " never started"
	case w.checked.Sub(quietest.heard) > silence:
		return cmp.Or(quietest.name, "it") + " stopped answering in or after " + quietest.at.Doing
	case len(w.ranks) == 1 || last.at.Count < first.at.Count:
		return cmp.Or(last.name, "it") + " was in " + last.place()
	}
	var places []string
	for _, r := range w.ranks {
		if r.at.Line != "" && !slices.ContainsFunc(places, func(place string) bool { return strings.HasSuffix(place, " "+r.at.Line) }) {
			places = append(places, r.name+" at "+r.at.Line)
		}
	}
	return strings.Join(append([]string{"every rank was in " + last.at.Doing}, places...), ", ")
}

func (r *rank) place() string {
	if r.at.Line == "" {
		return r.at.Doing
	}
	return r.at.Doing + ", at " + r.at.Line
}

// ending is how a launch ended.
type ending struct {
	process.Ending
	died    bool  // a rank ended without a word
	refused bool  // an allocation was, which is the case's own outcome
	mistake error // in the suite's settings
}

// peerLost matches the errors of a rank that has only noticed another's end.
var peerLost = regexp.MustCompile(`(?i)connection (closed|reset) by|broken pipe|remote process exited|read error`)

// explain blames the first rank that ended for a reason of its own.
func (w *watch) explain(end process.Ending) ending {
	switch {
	case end.Outcome == result.TimedOut:
		end.Reason += ": " + w.holdup()
		return ending{Ending: end}
	case len(w.ended) == 0:
		if end.Outcome == result.OK {
			end.Outcome, end.Reason = result.Failed, "ended before it began"
		}
		return ending{Ending: end}
	}
	culprit := w.ended[max(slices.IndexFunc(w.ended, func(r *rank) bool { return r.failure == nil || !peerLost.MatchString(r.failure.Message) }), 0)]
	on := ""
	if culprit.name != "" {
		on = " on " + culprit.name
	}
	if failure := culprit.failure; failure != nil {
		if failure.Setting {
			return ending{mistake: errors.New(strings.TrimPrefix(culprit.name+": ", ": ") + failure.Message)}
		}
		refused, verb := failure.Outcome == result.OutOfMemory, "failed"
		if refused {
			verb = "ran out of memory"
		}
		end = process.Ending{Outcome: failure.Outcome, Reason: verb + on + ": " + failure.Message, Tail: process.Tail([]byte(failure.Trace))}
		return ending{Ending: end, refused: refused}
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
	return ending{Ending: end, died: true}
}

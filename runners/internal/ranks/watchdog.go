package ranks

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"gatehouse/internal/display"
)

const (
	checkInterval = 250 * time.Millisecond
	// startAllowance is added to the time limit while the ranks start and set up.
	startAllowance = time.Minute
	// launchTimeout bounds the wait for ranks to start even where steps may take any time.
	launchTimeout = 2 * time.Minute
	// silence is how long a rank goes unheard before it is taken to be frozen.
	silence = 2 * time.Second
	// launcherGrace is how long a launcher gets to end the ranks that outlive one.
	launcherGrace = 2 * time.Second
)

// rank is what is known of one.
type rank struct {
	name    string // empty for a lone process
	at      Position
	heard   time.Time
	failure *Failure
	status  *int
}

func (r *rank) unheard() bool { return r.heard.IsZero() }

// watchdog follows the ranks of a launch, to name the one that ends it or holds it up.
type watchdog struct {
	launch Launch
	ranks  []*rank
	ended  []*rank // in the order heard
	ready  bool

	moved, checked time.Time
	died           time.Time // when the first rank exited with an error or by a signal
}

func newWatchdog(l Launch, now time.Time) *watchdog {
	w := &watchdog{launch: l, moved: now, checked: now}
	for index := range max(l.Ranks, 1) {
		w.ranks = append(w.ranks, &rank{name: l.rankName(index)})
	}
	return w
}

func (w *watchdog) note(m Message, now time.Time) {
	if m.Rank < 0 || m.Rank >= len(w.ranks) {
		return
	}
	r := w.ranks[m.Rank]
	if m.Position != nil {
		if m.Position.Count != r.at.Count || r.unheard() {
			w.moved = now
		}
		r.at, r.heard = *m.Position, now
	}
	if m.Ready {
		w.ready, w.moved = true, now
	}
	if m.Status != nil && *m.Status != 0 && w.died.IsZero() {
		w.died = now
	}
	r.failure, r.status = cmp.Or(r.failure, m.Failure), cmp.Or(r.status, m.Status)
	if ended := m.Gone || m.Failure != nil || m.Status != nil; ended && !slices.Contains(w.ended, r) {
		w.ended = append(w.ended, r)
	}
}

// errDeadRank ends the ranks that outlive one, which mpiexec does not always do.
var errDeadRank = errors.New("a rank has died")

// check returns errDeadRank, or a stall once no rank has advanced for too long.
func (w *watchdog) check(now time.Time) error {
	if gap := now.Sub(w.checked); gap > 4*checkInterval {
		w.moved = w.moved.Add(gap) // this process was suspended, as by Ctrl-Z, which is no fault of the ranks
	}
	w.checked = now
	if !w.died.IsZero() && now.Sub(w.died) > launcherGrace {
		return errDeadRank
	}
	limit := w.launch.Timeout
	switch {
	case slices.ContainsFunc(w.ranks, (*rank).unheard):
		limit = cmp.Or(limit, launchTimeout) + startAllowance
	case limit == 0:
		return nil
	case !w.ready:
		limit += startAllowance
	}
	if now.Sub(w.moved) < limit {
		return nil
	}
	return stall(fmt.Sprintf("timed out after %s without progress: %s", limit, w.holdup()))
}

// holdup says which rank the others are waiting for.
func (w *watchdog) holdup() string {
	quiet := min(silence, cmp.Or(w.launch.Timeout*3/4, silence))
	last := slices.MinFunc(w.ranks, func(a, b *rank) int { return cmp.Compare(a.at.Count, b.at.Count) })
	absent := w.those((*rank).unheard)
	frozen := w.those(func(r *rank) bool { return w.checked.Sub(r.heard) > quiet })
	behind := w.those(func(r *rank) bool { return r.at.Count == last.at.Count })
	switch {
	case len(absent) == len(w.ranks) && w.launch.NoneStarted != "":
		return "no rank started: " + w.launch.NoneStarted
	case len(absent) > 0:
		return names(absent) + " never started"
	case len(frozen) > 0:
		return names(frozen) + " stopped answering in or after " + frozen[0].at.Doing
	case len(behind) == 1:
		return names(behind) + " was in " + last.place()
	case len(behind) < len(w.ranks):
		return names(behind) + " were in " + last.place()
	}
	parts, seen := []string{"every rank was in " + last.at.Doing}, map[string]bool{"": true}
	for _, r := range w.ranks {
		if !seen[r.at.Line] {
			parts, seen[r.at.Line] = append(parts, r.name+" at "+r.at.Line), true
		}
	}
	if w.launch.NoneBehind != "" {
		parts = append(parts, "so "+w.launch.NoneBehind)
	}
	return strings.Join(parts, ", ")
}

func (w *watchdog) those(pass func(*rank) bool) []*rank {
	return slices.DeleteFunc(slices.Clone(w.ranks), func(r *rank) bool { return !pass(r) })
}

// names lists ranks, or the first few of them.
func names(ranks []*rank) string {
	const most = 8
	var list []string
	for _, r := range ranks {
		list = append(list, cmp.Or(r.name, "it"))
	}
	return display.List(list, most, len(list))
}

func (r *rank) place() string {
	if r.at.Line == "" {
		return r.at.Doing
	}
	return r.at.Doing + ", at " + r.at.Line
}

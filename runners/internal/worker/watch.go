package worker

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"gatehouse/runners/internal/process"
)

// position is how far a rank has come.
type position struct {
	Step  int64  `json:"step"`
	Doing string `json:"doing"`
}

// death is a keeper's account of how its worker ended.
type death struct {
	Reason   string `json:"reason"`
	BySignal bool   `json:"by_signal,omitempty"`
}

// startAllowance is added to the time limit until every rank has been heard from.
const startAllowance = 30 * time.Second

// watch follows a crew's ranks, to name the one that dies or holds up the rest.
type watch struct {
	limit     time.Duration
	names     []string
	positions []position
	heard     []time.Time
	moved     time.Time // when any rank last advanced
	checked   time.Time

	dead     string // which rank, and how
	bySignal bool
	died     time.Time
}

func newWatch(ranks []rank, limit time.Duration, now time.Time) *watch {
	w := &watch{limit: limit, moved: now, checked: now, positions: make([]position, len(ranks)), heard: make([]time.Time, len(ranks))}
	for index, r := range ranks {
		w.names = append(w.names, name(index, r.host))
	}
	return w
}

func (w *watch) note(index int, e entry, now time.Time) {
	if e.Position != nil {
		if *e.Position != w.positions[index] {
			w.positions[index], w.moved = *e.Position, now
		}
		w.heard[index] = now
	}
	// A rank that exits by itself may only have noticed another's crash.
	if e.Death != nil && (w.dead == "" || e.Death.BySignal && !w.bySignal) {
		w.dead, w.bySignal, w.died = e.Death.Reason+" on "+w.names[index], e.Death.BySignal, now
	}
}

// errDeadRank ends the ranks that outlive one, which mpiexec does not always do.
var errDeadRank = errors.New("a rank has died")

// check returns errDeadRank, or a stall once no rank has advanced for the time limit.
func (w *watch) check(now time.Time) error {
	if w.dead != "" && now.Sub(w.died) > time.Second { // by when the launcher has had its say
		return errDeadRank
	}
	// Time that this process spent suspended, as by Ctrl-Z, is not the ranks' fault.
	if gap := now.Sub(w.checked); gap > 5*pulseInterval {
		w.moved = w.moved.Add(gap)
	}
	w.checked = now
	absent := w.those(func(i int) bool { return w.heard[i].IsZero() })
	limit := w.limit
	if absent != "" {
		limit += startAllowance
	}
	if now.Sub(w.moved) < limit {
		return nil
	}
	last, first := w.positions[0], w.positions[0]
	for _, p := range w.positions {
		if p.Step < last.Step {
			last = p
		}
		if p.Step > first.Step {
			first = p
		}
	}
	silent := w.those(func(i int) bool { return now.Sub(w.heard[i]) > w.limit/2 })
	var cause string
	switch {
	case absent != "":
		cause = absent + " never started"
	case silent != "":
		// Its own last word may be stale, so say where the others got to.
		cause = fmt.Sprintf("%s stopped answering at or before %s", silent, first.Doing)
	case last.Step < first.Step:
		cause = fmt.Sprintf("%s hung in %s", w.those(func(i int) bool { return w.positions[i].Step == last.Step }), last.Doing)
	default:
		cause = fmt.Sprintf("%s waited in %s with none behind the rest, so suspect a link or the library", w.those(func(int) bool { return true }), last.Doing)
	}
	return process.Stall(fmt.Sprintf("timed out after %s without progress: %s", limit, cause))
}

// those names the ranks that pass a test, or the first few of them.
func (w *watch) those(pass func(index int) bool) string {
	const most = 8
	var names []string
	for index, name := range w.names {
		if pass(index) {
			names = append(names, name)
		}
	}
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

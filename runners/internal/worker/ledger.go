package worker

import (
	"maps"
	"time"

	"gatehouse/runners/internal/process"
	"gatehouse/warehouse/result"
)

// ledger holds the last word on each result, in the order of announcement.
type ledger struct {
	run         result.Run
	began       time.Time
	places      map[string]int
	done, total int // cases
	progress    func(done, total int, latest string)
}

func newLedger(progress func(done, total int, latest string)) *ledger {
	return &ledger{began: time.Now(), run: result.Run{Environment: map[string]string{}}, places: map[string]int{}, progress: progress}
}

func (l *ledger) add(e entry) {
	maps.Copy(l.run.Environment, e.Versions)
	if len(e.Results) == 0 {
		return
	}
	first, latest := e.Results[0], ""
	place, announced := l.places[first.Key()]
	if !announced {
		l.total++
	}
	if first.Outcome != "" && (!announced || l.run.Results[place].Outcome == "") {
		l.done++
		latest = first.Benchmark + " " + first.Params.String()
	}
	now := time.Since(l.began).Seconds()
	for _, r := range e.Results {
		if r.Span != (result.Span{}) {
			r.Span = result.Span{From: max(0, now+r.Span.From), To: max(0, now+r.Span.To)}
		}
		if place, seen := l.places[r.Key()]; seen {
			l.run.Results[place] = r
		} else {
			l.places[r.Key()] = len(l.run.Results)
			l.run.Results = append(l.run.Results, r)
		}
	}
	l.progress(l.done, l.total, latest)
}

// settle gives the unfinished results their crew's outcome, which is then no success.
func (l *ledger) settle(ending *process.Ending) {
	for i := range l.run.Results {
		if r := &l.run.Results[i]; r.Outcome == "" {
			if ending.Outcome == result.OK {
				ending.Outcome, ending.Reason = result.Failed, "ended early"
			}
			r.Outcome, r.Message = ending.Outcome, "not finished: the worker "+ending.Reason
		}
	}
	l.done = l.total
}

package worker

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"
	"sync"
	"time"

	"gatehouse/native"
	"gatehouse/runners/internal/process"
	"gatehouse/warehouse/result"
)

// Supervisor carries out a plan in worker processes.
type Supervisor struct {
	Plan      native.Plan
	Only      []result.Series // nil: all
	Job       process.Job     // the workers' folder, environment, time limit and log
	Forwarded []string        // the variables of that environment which other hosts need too
	Progress  func(done, total int, latest string)
}

// Run starts a crew for each of the plan's counts of workers in turn. Results
// that were announced but not finished get the outcome that their crew met, and
// the ending is that of the first crew to fail.
func (s Supervisor) Run(ctx context.Context) (result.Run, process.Ending, error) {
	book := newLedger(s.Progress)
	maps.Copy(book.run.Environment, s.Plan.Versions)
	overall := process.Ending{Outcome: result.OK}
	s.Job.Started = time.Now()
	for _, count := range s.Plan.Workers {
		if !s.wants(count) {
			continue
		}
		ending, err := s.runCrew(ctx, count, book)
		book.settle(&ending)
		if overall.Outcome == result.OK || err != nil {
			overall = ending
		}
		if err != nil {
			return book.run, overall, err
		}
	}
	return book.run, overall, nil
}

func (s Supervisor) wants(count int) bool {
	return s.Only == nil || len(s.Plan.Workers) == 1 ||
		slices.ContainsFunc(s.Only, func(series result.Series) bool { return series.Params["ranks"] == strconv.Itoa(count) })
}

// exchange is the supervisor's side of a crew's channels.
type exchange struct {
	sync.Mutex
	book     *ledger
	watch    *watch
	channels []*net.UnixConn // those that have had their assignment
	shared   []byte
	over     bool
}

func (s Supervisor) runCrew(ctx context.Context, count int, book *ledger) (process.Ending, error) {
	c := crew{job: s.Job}
	if err := c.assemble(s.Plan, count, s.Forwarded); err != nil {
		c.dismiss()
		return process.Ending{}, fmt.Errorf("prepare the workers: %w", err)
	}
	// The suite's own limit must not strike first, since it names no rank.
	limit := min(s.Plan.Group.RankTimeout, max(s.Job.Timeout/2, time.Second))
	x := &exchange{book: book, watch: newWatch(c.ranks, limit, time.Now())}
	running, stop := context.WithCancelCause(ctx)
	var listeners sync.WaitGroup
	for index, r := range c.ranks {
		listeners.Go(func() { x.serve(r, assignment{s.Plan, s.Only, index, count, r.onHost}) })
	}
	if limit > 0 {
		listeners.Go(func() { x.patrol(running, stop) })
	}

	ending, err := c.job.Run(running)
	stop(nil)
	c.dismiss()
	x.hangUp()
	listeners.Wait()
	if errors.Is(err, errDeadRank) {
		err = nil
	}
	if stalled, ok := errors.AsType[process.Stall](err); ok {
		ending.Outcome, ending.Reason, err = result.TimedOut, string(stalled), nil
	} else if err == nil && x.watch.dead != "" {
		switch ending.Outcome {
		case result.Failed:
			ending.Reason = x.watch.dead
		case result.OutOfMemory:
			ending.Reason = "ran out of memory and " + x.watch.dead
		}
	}
	return ending, err
}

// serve hands a rank its assignment, and listens until its channel ends.
func (x *exchange) serve(r rank, task assignment) {
	channel, err := r.connect()
	if err != nil {
		return
	}
	defer channel.Close()
	// A worker that cannot be written to has died, which its job reports.
	_ = json.NewEncoder(channel).Encode(task)
	x.Lock()
	x.channels = append(x.channels, channel)
	x.share(channel)
	if x.over {
		_ = channel.CloseRead()
	}
	x.Unlock()

	lines := bufio.NewReader(channel)
	for {
		line, err := lines.ReadBytes('\n')
		// Other lines are a login script's, or were cut short by their writer's death.
		if e := (entry{}); json.Unmarshal(line, &e) == nil {
			x.take(task.Index, e)
		}
		if err != nil {
			return
		}
	}
}

func (x *exchange) take(index int, e entry) {
	x.Lock()
	defer x.Unlock()
	x.book.add(e)
	x.watch.note(index, e, time.Now())
	if e.Shared != nil {
		x.shared = e.Shared
		x.share(x.channels...)
	}
}

func (x *exchange) share(channels ...*net.UnixConn) {
	for _, channel := range channels {
		if x.shared != nil {
			_ = json.NewEncoder(channel).Encode(entry{Shared: x.shared})
		}
	}
}

func (x *exchange) patrol(ctx context.Context, stop context.CancelCauseFunc) {
	for ticks := time.Tick(pulseInterval); ; {
		select {
		case <-ctx.Done():
			return
		case now := <-ticks:
			x.Lock()
			if err := x.watch.check(now); err != nil {
				stop(err)
			}
			x.Unlock()
		}
	}
}

// hangUp ends each channel once what is in it has been read.
func (x *exchange) hangUp() {
	x.Lock()
	defer x.Unlock()
	x.over = true
	for _, channel := range x.channels {
		_ = channel.CloseRead()
	}
}

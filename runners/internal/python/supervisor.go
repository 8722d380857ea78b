package python

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"gatehouse/runners/internal/process"
	"gatehouse/warehouse/result"
)

// Supervisor carries out a plan, once.
type Supervisor struct {
	Plan      Plan
	Job       process.Job // the worker's folder, environment, time limit and log
	Forwarded []string    // the names of variables that other hosts need too

	OnStep    func(Case, Step)
	OnRestart func(c Case, reason string)
	OnResults func(c Case, results []result.Result, done int)

	mutex   sync.Mutex
	pending []*progress // the first is the one being measured
	begun   bool        // this launch has come as far as a case
	run     result.Run
}

// Run measures the cases in order. The ending is that of the first launch to
// crash or hang. If ctx is cancelled, unfinished cases are left out.
func (s *Supervisor) Run(ctx context.Context) (result.Run, process.Ending, error) {
	s.Job.Started = time.Now()
	s.run.Environment = map[string]string{}
	for _, c := range s.Plan.Cases {
		s.pending = append(s.pending, &progress{Case: c})
		if c.Scratch != "" {
			defer os.RemoveAll(c.Scratch)
		}
	}
	overall := process.Ending{Outcome: result.OK}
	for len(s.pending) > 0 {
		if reason := s.pending[0].Skip; reason != "" {
			s.finish(report{Outcome: result.Skipped, Message: reason})
			continue
		}
		count := s.sharing()
		after := len(s.pending) - count
		ending, err := s.launch(ctx, s.pending[:count])
		if err != nil {
			if ctx.Err() != nil {
				overall = process.Ending{Outcome: result.Failed, Reason: "was interrupted"}
			}
			return s.run, overall, err
		}
		if unfinished := len(s.pending) - after; unfinished > 0 {
			if fatal := s.settle(ending, unfinished); fatal && overall.Outcome == result.OK {
				overall = ending.Ending
			}
		}
	}
	return s.run, overall, nil
}

// sharing moves the cases that can share the next launch to the front, and counts them.
func (s *Supervisor) sharing() (count int) {
	ranks, full := s.pending[0].Ranks, false
	var joining, others []*progress
	for _, c := range s.pending {
		if c.Ranks == ranks && c.Skip == "" && !full {
			joining, full = append(joining, c), c.Litters
		} else {
			others = append(others, c)
		}
	}
	s.pending = slices.Concat(joining, others)
	return len(joining)
}

// settle deals with the cases of a launch that ended early, and reports whether
// that counts against the suite as a whole.
func (s *Supervisor) settle(end ending, unfinished int) (fatal bool) {
	current := s.pending[0]
	late := time.Since(s.Job.Started) >= s.Job.Timeout
	switch {
	case late:
		unfinished = len(s.pending)
	case !s.begun: // no launch would fare better
	case end.died && current.restarts < current.Restarts:
		current.restarts++
		s.OnRestart(current.Case, end.Reason)
		return false
	default:
		unfinished = 1
	}
	s.finish(report{Outcome: end.Outcome, Message: "the worker " + end.Reason})
	for range unfinished - 1 {
		s.finish(report{Outcome: end.Outcome, Message: "not started: the worker " + end.Reason})
	}
	return !end.refused
}

// finish records the current case.
func (s *Supervisor) finish(r report) {
	c := s.pending[0]
	s.pending = s.pending[1:]
	if r.Outcome == result.OK && c.Restarts > 0 {
		maps.Copy(r.Values, c.recovery())
	}
	if c.Scratch != "" {
		_ = os.RemoveAll(c.Scratch)
	}
	results := c.results(r, c.span)
	s.run.Results = append(s.run.Results, results...)
	s.run.Telemetry = append(s.run.Telemetry, c.readings()...)
	s.OnResults(c.Case, results, len(s.Plan.Cases)-len(s.pending))
}

// take is called with the mutex held.
func (s *Supervisor) take(e event) {
	maps.Copy(s.run.Environment, e.Versions)
	if len(s.pending) == 0 {
		return
	}
	current, now := s.pending[0], time.Since(s.Job.Started).Seconds()
	switch {
	case e.Begun:
		s.begun = true
	case e.Step != nil:
		current.noteStep(*e.Step, now)
		s.OnStep(current.Case, *e.Step)
	case e.Compute != nil:
		current.noteCompute(e.Compute, now)
	case e.Done != nil:
		s.finish(*e.Done)
	}
}

// launch starts a keeper on each host, and waits until all have ended.
func (s *Supervisor) launch(ctx context.Context, cases []*progress) (ending, error) {
	var keepers []*keeper
	job := s.Job
	for node := range s.Plan.nodes() {
		k, err := s.newKeeper(node, cases)
		if err != nil {
			return ending{}, fmt.Errorf("prepare the worker: %w", err)
		}
		defer k.dismiss()
		keepers, job.Commands = append(keepers, k), append(job.Commands, k.command)
	}
	s.begun = false
	ranks := newWatch(s.Plan, cases[0].Ranks, time.Now())
	running, stop := context.WithCancelCause(ctx)
	var number int
	reserved := make(chan struct{})
	port := func() int {
		select {
		case <-reserved:
			return number
		case <-running.Done():
			return 0
		}
	}
	hear := func(e event) {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		if e.Port > 0 && number == 0 {
			number = e.Port
			close(reserved)
		}
		ranks.note(e, time.Now())
		s.take(e)
	}
	var helpers sync.WaitGroup
	for _, k := range keepers {
		helpers.Go(func() { k.instruct(port) })
		helpers.Go(func() { k.listen(hear) })
	}
	helpers.Go(func() { s.patrol(running, ranks, stop) })

	end, err := job.Run(running)
	stop(nil)
	for _, k := range keepers {
		k.dismiss()
	}
	helpers.Wait()
	explained := ranks.explain(end)
	if stalled, ok := errors.AsType[process.Stall](err); ok {
		explained, err = ending{Ending: process.Ending{Outcome: result.TimedOut, Reason: string(stalled), Tail: end.Tail}}, nil
	}
	return explained, cmp.Or(err, explained.mistake)
}

func (s *Supervisor) patrol(ctx context.Context, ranks *watch, stop context.CancelCauseFunc) {
	for ticks := time.Tick(pulseInterval); ; {
		select {
		case <-ctx.Done():
			return
		case now := <-ticks:
			s.mutex.Lock()
			if err := ranks.check(now); err != nil {
				stop(err)
			}
			s.mutex.Unlock()
		}
	}
}

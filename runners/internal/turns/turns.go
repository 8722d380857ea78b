// Package turns shares the machine between the two sides of a pair, whose workers
// are alive together. While one side takes samples, the other is frozen.
//
// A side sets up, starts and warms up, and then waits for the other to come as far.
// Two loops of the same case follow bench.Turns. A loop that the other side lacks,
// or has dropped out of, goes on alone under its own bench.Rule.
package turns

import (
	"context"
	"math"
	"slices"
	"sync"
	"time"

	"gatehouse/native/bench"
	"gatehouse/runners/internal/process"
)

// Options say how the sides share the machine.
type Options struct {
	Shortest time.Duration // of a turn
	Overlap  Overlap
}

// Overlap is what both sides may do at once.
type Overlap int

// Each includes those before it.
const (
	Nothing Overlap = iota
	Imports         // all until a side says that it has Imported
	AllButSamples
)

// Pair is two sides. Each must Enter and Leave once.
type Pair struct {
	Sides [2]*Side

	options Options
	mutex   sync.Mutex
	joint   *bench.Turns // the loops that are taking turns, if any
	core    sharedCore
	met     bool
	idle    time.Time // since when no loops have been taking turns
}

// New gives the machine to side 0, or to both if they may overlap.
func New(o Options) *Pair {
	p := &Pair{options: o, idle: time.Now()}
	for i := range p.Sides {
		entry := make(chan struct{})
		p.Sides[i] = &Side{pair: p, freezer: process.NewFreezer(), entry: entry, resume: func() { close(entry) }}
	}
	p.assign()
	return p
}

// Met reports whether any two loops took turns.
func (p *Pair) Met() bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.met
}

type state int

const (
	entering state = iota // it has not had the machine yet
	working               // it has the machine
	waiting               // for the machine, to do anything but take samples
	sampling              // it waits for an order to take samples
	gone
)

// Side is one of a pair's measurements. A nil Side is a measurement that is in no pair.
type Side struct {
	// BeforeLaunch, if set, is called before workers start. Its time counts as frozen.
	BeforeLaunch func(context.Context) error

	pair    *Pair
	freezer *process.Freezer
	entry   chan struct{}
	state   state
	resume  func() // ends waiting

	// Of its current loop:
	rule    bench.Rule
	cases   []string // the loop's own, and those that follow
	alone   bool     // it takes no turns
	next    bench.Order
	reply   func(bench.Order)
	ordered time.Time
	elapsed time.Duration // on orders
	threads threadUse
}

// Freezer is for the side's jobs.
func (s *Side) Freezer() *process.Freezer {
	if s == nil {
		return nil
	}
	return s.freezer
}

// Enter waits until the side may begin, or ctx is cancelled.
func (s *Side) Enter(ctx context.Context) error {
	select {
	case <-s.entry:
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}

// Leave gives the machine to the other side for good.
func (s *Side) Leave() {
	s.pair.mutex.Lock()
	defer s.pair.mutex.Unlock()
	s.state = gone
	s.pair.assign()
}

// Launching comes before each start of workers.
func (s *Side) Launching(ctx context.Context) error {
	if s == nil || s.BeforeLaunch == nil {
		return nil
	}
	s.freezer.Freeze()
	defer s.freezer.Thaw()
	return s.BeforeLaunch(ctx)
}

// Imported has the side wait for the machine, if it shared that only for its imports. It does not block.
func (s *Side) Imported() {
	if s == nil {
		return
	}
	s.pair.mutex.Lock()
	defer s.pair.mutex.Unlock()
	if bothWork := len(s.pair.in(working)) == 2; bothWork && s.pair.options.Overlap == Imports {
		s.state, s.resume = waiting, func() {}
		s.pair.assign()
	}
}

// Ended follows the workers' end, which may have come at any moment. It waits
// until the side has the machine again, or ctx is cancelled.
func (s *Side) Ended(ctx context.Context) {
	if s == nil {
		return
	}
	p, resumed := s.pair, make(chan struct{})
	p.mutex.Lock()
	p.part()
	if s.state == working {
		close(resumed)
	} else {
		s.state, s.resume = waiting, func() { close(resumed) }
		p.assign()
	}
	p.mutex.Unlock()
	select {
	case <-resumed:
	case <-ctx.Done():
	}
}

// Next has reply called with the order that follows from the progress, once the side has
// the machine. Cases names the unfinished ones, from that being measured. Neither blocks.
func (s *Side) Next(progress bench.Progress, cases func() []string, reply func(bench.Order)) {
	p := s.pair
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if progress.Schedule != nil {
		p.part() // it has given up its last loop
		progress.Schedule = new(progress.Schedule.InTurns())
		s.cases, s.alone, s.elapsed = cases(), false, 0
		s.threads = readThreadUse(s.freezer.Members())
	} else {
		s.elapsed += time.Since(s.ordered)
	}
	// The worker's own clock has run on while it was frozen.
	progress.Elapsed = s.elapsed
	s.next, s.reply = s.rule.Next(progress), reply
	if s.next.Warmup {
		s.order(s.next)
		return
	}
	s.state = sampling
	p.assign()
}

func (s *Side) order(o bench.Order) {
	s.state, s.ordered = working, time.Now()
	s.freezer.Thaw()
	s.reply(o)
}

func (s *Side) stop(o bench.Order) {
	s.state, s.resume = waiting, func() { s.reply(o) }
}

// assign gives out the machine, and freezes the sides that have to wait for it.
func (p *Pair) assign() {
	for p.advance() {
	}
	for _, s := range p.in(waiting, sampling) {
		s.freezer.Freeze()
	}
}

func (p *Pair) in(states ...state) []*Side {
	return slices.DeleteFunc(slices.Clone(p.Sides[:]), func(s *Side) bool { return !slices.Contains(states, s.state) })
}

// advance reports whether there may be more to decide.
func (p *Pair) advance() bool {
	waiters, samplers := p.in(entering, waiting), p.in(sampling)
	switch {
	case len(p.in(working)) > 0:
	case len(waiters) > 0:
		if together := p.options.Overlap == AllButSamples || p.options.Overlap == Imports && waiters[0].state == entering; !together {
			waiters = waiters[:1]
		}
		for _, s := range waiters {
			s.state = working
			s.freezer.Thaw()
			s.resume()
		}
	case p.joint != nil:
		return p.takeTurn()
	case len(samplers) == 2 && samplers[0].matches(samplers[1]):
		p.joint = &bench.Turns{Sides: [2]*bench.Rule{&p.Sides[0].rule, &p.Sides[1].rule}, Shortest: p.options.Shortest, StartUp: time.Since(p.idle)}
		p.core, p.met = sharedCore{}, true
		return true
	case len(samplers) == 2 && samplers[1].isBehind(samplers[0]):
		return p.goAlone(samplers[1])
	case len(samplers) > 0:
		return p.goAlone(samplers[0])
	}
	return false
}

func (s *Side) matches(other *Side) bool {
	return !s.alone && !other.alone && slices.Equal(s.cases[:min(len(s.cases), 1)], other.cases[:min(len(other.cases), 1)])
}

// isBehind reports whether the side will come to the other's case, or has a loop to finish.
func (s *Side) isBehind(other *Side) bool {
	return s.alone || !other.alone && len(other.cases) > 0 && slices.Contains(s.cases, other.cases[0])
}

func (p *Pair) takeTurn() (stopped bool) {
	side, rounds := p.joint.Next()
	if rounds == 0 {
		p.part()
		for _, s := range p.Sides {
			s.stop(s.rule.Stop())
		}
		return true
	}
	s := p.Sides[side]
	p.Sides[1-side].freezer.Freeze()
	if p.joint.Level() {
		s.freezer.Freeze() // or its loader would work on meanwhile
		p.core.review(p.Sides)
	}
	s.order(bench.Order{Rounds: rounds, Until: math.MaxInt64})
	return false
}

func (p *Pair) goAlone(s *Side) (stopped bool) {
	s.alone = true
	if s.next.Rounds == 0 {
		s.stop(s.next)
		return true
	}
	for _, other := range p.in(sampling) {
		if other != s {
			other.freezer.Freeze()
		}
	}
	s.order(bench.Order{Rounds: min(s.next.Rounds, s.rule.RoundsIn(p.options.Shortest)), Until: math.MaxInt64})
	return false
}

// part ends the taking of turns. A loop that is not stopped goes on alone.
func (p *Pair) part() {
	if p.joint != nil {
		p.core.release(p.Sides)
		p.joint, p.idle = nil, time.Now()
		p.Sides[0].alone, p.Sides[1].alone = true, true
	}
}

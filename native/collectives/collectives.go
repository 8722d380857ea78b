// Package collectives measures seven collectives over a grid of types and
// sizes, with the figures that nccl-tests defines. One driver serves every
// Transport.
package collectives

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"gatehouse/native/bench"
)

// Sweep is what to measure.
type Sweep struct {
	Grid   Grid
	Quick  bool
	Timing bench.Timing
	Hosts  int
	// Advance is called equally often on every rank, so that the rank that holds
	// up the others is the one that has called it least.
	Advance func(doing string)
}

// Run measures the sweep. Every rank calls it, with recorders that want the
// same cases, and records the same values. After an error the ranks may be out
// of step, and the transport must not be used again.
func (s Sweep) Run(transport Transport, recorder bench.Recorder) error {
	stages := s.stages(transport.Traits(), transport.Ranks())
	for i, points := range stages {
		stages[i] = slices.DeleteFunc(points, func(p point) bool {
			wanted := recorder.Expect(p.Case)
			if wanted && p.skip != "" {
				recorder.Fail(p.Case, fmt.Errorf("%w: %s", bench.ErrSkipped, p.skip))
			}
			return !wanted || p.skip != ""
		})
	}
	ranks, err := newGroup(transport, s.Advance)
	if err != nil {
		return err
	}
	defer transport.Free(ranks.scratch)
	for _, points := range stages {
		if len(points) == 0 {
			continue
		}
		err := s.measure(ranks, points, recorder)
		if errors.Is(err, bench.ErrOutOfMemory) || errors.Is(err, bench.ErrWrong) {
			for _, p := range points {
				recorder.Fail(p.Case, err)
			}
		}
		if err != nil && !errors.Is(err, bench.ErrOutOfMemory) {
			return err
		}
	}
	return nil
}

func (s Sweep) schedule() bench.Schedule {
	if s.Quick {
		return s.Timing.Over(bench.Schedule{Warmup: 3, Min: 10, Max: 200, Budget: time.Second})
	}
	return s.Timing.For(false)
}

// measure takes points of one type.
func (s Sweep) measure(ranks *group, points []point, recorder bench.Recorder) error {
	var footprint int
	for _, p := range points {
		footprint = max(footprint, p.footprint())
	}
	data := newData(points[0].Type, ranks.Ranks())
	var buffers [2]Buffer
	for i := range buffers {
		var err error
		if buffers[i], err = ranks.allocate(footprint); err != nil {
			return err
		}
		defer ranks.Free(buffers[i])
		if err := ranks.fill(buffers[i], footprint, data.pattern(ranks.Rank(), 0)); err != nil {
			return err
		}
	}

	probes := make([]bench.Probe, len(points))
	for i := range points {
		call := &points[i].Call
		ranks.place(call, buffers[0], buffers[1])
		probes[i] = func() (float64, error) { return ranks.time(*call) }
	}
	times, err := s.schedule().Sample(bench.PacerOf(recorder), func() time.Duration { return ranks.elapsed }, probes...)
	if err != nil {
		return err
	}

	for i, p := range points {
		switch err := ranks.verify(p, buffers[1], data); {
		case errors.Is(err, bench.ErrWrong):
			recorder.Fail(p.Case, err)
		case err != nil:
			return err
		default:
			recorder.Record(p.Case, p.figures(times[i], ranks.Ranks())...)
		}
	}
	return nil
}

// Package collectives measures all-reduce over a sweep of sizes, with the
// figures that nccl-tests defines. One driver serves every Transport.
package collectives

import (
	"errors"
	"slices"
	"strconv"
	"time"

	"gatehouse/native/internal/bench"
)

// revision changes whenever the work does, which starts new histories.
const revision = "1"

// Sweep is what to measure.
type Sweep struct {
	Library string // the first part of the benchmark's name
	Quick   bool
	Largest int // size in bytes at which the full sweep ends
	// BatchBytes is how much one sample moves, within 1 to 100 calls. It has to
	// be enough to hide the cost of starting and awaiting the batch.
	BatchBytes int
}

// point is one size and placement.
type point struct {
	bench.Case
	bytes   int
	inPlace bool
}

// Run measures the sweep. Every rank calls it, with recorders that want the
// same cases; only rank 0 records. After an error the ranks may be out of step,
// and the transport must not be used again.
func (s Sweep) Run(transport Transport, recorder bench.Recorder) error {
	if transport.Rank() != 0 {
		recorder = follower{recorder}
	}
	stages := s.stages(transport.Ranks(), recorder)
	ranks, err := newGroup(transport)
	if err != nil {
		return err
	}
	defer transport.Free(ranks.scratch)
	for _, points := range stages {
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

// stages groups the wanted points into those that are sampled in turn. The
// quick sweep is one stage, which is steadiest. The full one has a stage per
// size, so that a crash or a hang at one size spares the smaller ones.
func (s Sweep) stages(ranks int, recorder bench.Recorder) [][]point {
	sizes := []int{16 << 10, 64 << 10, 256 << 10, 1 << 20}
	if !s.Quick {
		sizes = nil
		for size := 1 << 10; size <= s.Largest; size *= 4 {
			sizes = append(sizes, size)
		}
	}
	var stages [][]point
	for _, size := range sizes {
		var points []point
		for _, inPlace := range []bool{false, true} {
			if p := s.point(size, inPlace, ranks); recorder.Expect(p.Case) {
				points = append(points, p)
			}
		}
		if points != nil {
			stages = append(stages, points)
		}
	}
	if s.Quick && stages != nil {
		return [][]point{slices.Concat(stages...)}
	}
	return stages
}

func (s Sweep) point(bytes int, inPlace bool, ranks int) point {
	params := map[string]string{
		"size": strconv.Itoa(bytes), "type": "float", "op": "sum", "ranks": strconv.Itoa(ranks),
		"placement": "out-of-place", "rev": revision,
	}
	if inPlace {
		params["placement"] = "in-place"
	}
	if s.Quick {
		// Sizes sampled in turn disturb each other's caches, so they get histories of their own.
		params["sweep"] = "quick"
	}
	return point{bench.Case{Benchmark: s.Library + "/all_reduce", Params: params, Metrics: []bench.Metric{
		{Name: "time", Unit: "s"},
		{Name: "algorithm_bandwidth", Unit: "B/s", Higher: true, Restates: "time"},
		{Name: "bus_bandwidth", Unit: "B/s", Higher: true, Restates: "time"},
	}}, bytes, inPlace}
}

// measure takes points in order of size.
func (s Sweep) measure(ranks *group, points []point, recorder bench.Recorder) error {
	largest := points[len(points)-1].bytes
	var buffers [2]Buffer
	for i := range buffers {
		var err error
		if buffers[i], err = ranks.allocate(largest); err != nil {
			return err
		}
		defer ranks.Free(buffers[i])
	}
	if err := ranks.load(buffers[0], buffers[1], largest/elementBytes); err != nil {
		return err
	}
	receive := buffers[1]
	send := func(p point) Buffer {
		if p.inPlace {
			return receive
		}
		return buffers[0]
	}

	probes := make([]bench.Probe, len(points))
	for i, p := range points {
		calls := min(max(s.BatchBytes/p.bytes, 1), 100)
		probes[i] = func() (float64, error) { return ranks.time(send(p), receive, p.bytes/elementBytes, calls) }
	}
	schedule := bench.Schedule{Warmup: 5, Min: 30, Max: 500, Budget: 2 * time.Second}
	if s.Quick {
		schedule = bench.Schedule{Warmup: 3, Min: 10, Max: 200, Budget: time.Second}
	}
	times, err := schedule.Sample(func() time.Duration { return ranks.elapsed }, probes...)
	if err != nil {
		return err
	}

	for i, p := range points {
		switch err := ranks.verify(send(p), receive, p.bytes/elementBytes); {
		case errors.Is(err, bench.ErrWrong):
			recorder.Fail(p.Case, err)
		case err != nil:
			return err
		default:
			bytes := float64(p.bytes)
			recorder.Record(p.Case, times[i], times[i].Rate(bytes), times[i].Rate(bytes*busFactor(ranks.Ranks())))
		}
	}
	return nil
}

// busFactor is how often each byte crosses a rank's link in the best all-reduce.
func busFactor(ranks int) float64 { return 2 * float64(ranks-1) / float64(ranks) }

// follower is the recorder of a rank that leaves the results to rank 0.
type follower struct{ bench.Recorder }

func (follower) Record(bench.Case, ...bench.Values) {}
func (follower) Fail(bench.Case, error)             {}

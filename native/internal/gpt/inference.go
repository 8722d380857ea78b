package gpt

import (
	"fmt"
	"strconv"
	"time"

	"gatehouse/native/internal/bench"
	"gatehouse/native/internal/torch"
)

// cacheTolerance leaves room for kernels that sum in another order, or in TF32.
const cacheTolerance = 5e-3

// Infer measures requests: a prompt is read, and tokens are then decoded one
// at a time until the sequence is full.
func (s Suite) Infer(recorder bench.Recorder) {
	shape, prompt := s.model(8, 256), 192
	schedule := bench.Schedule{Warmup: 5, Min: 30, Max: 100, Budget: 30 * time.Second}
	if s.quick {
		shape, prompt = s.model(2, 80), 64
		schedule = bench.Schedule{Warmup: 3, Min: 30, Max: 200, Budget: time.Second}
	}
	c := bench.Case{Benchmark: "inference/gpt-mini", Params: s.params(shape), Metrics: []bench.Metric{
		{Name: "time_to_first_token", Unit: "s"},
		{Name: "time_per_token", Unit: "s"},
		{Name: "throughput", Unit: "tokens/s", Higher: true, Restates: "time_per_token"},
	}}
	c.Params["prompt"] = strconv.Itoa(prompt)
	report(recorder, c, func() ([]bench.Values, error) { return s.infer(shape, prompt, schedule) })
}

func (s Suite) infer(shape torch.Shape, prompt int, schedule bench.Schedule) ([]bench.Values, error) {
	decoder, err := s.engine.NewDecoder(shape, prompt)
	if err != nil {
		return nil, err
	}
	defer decoder.Close()

	difference, err := decoder.CacheError()
	if err != nil {
		return nil, err
	}
	if !(difference <= cacheTolerance) {
		return nil, fmt.Errorf("%w: logits with the cache differ from those without by %.2g of their size", bench.ErrWrong, difference)
	}

	firstToken := func() (float64, error) { return s.engine.Time(decoder.Prefill) }
	perToken := func() (total float64, err error) {
		tokens := shape.Sequence - prompt
		for range tokens {
			// A server waits for each token too, in order to send it.
			seconds, err := s.engine.Time(decoder.Decode)
			if err != nil {
				return 0, err
			}
			total += seconds
		}
		return total / float64(tokens), nil
	}
	times, err := schedule.Sample(bench.Stopwatch(), firstToken, perToken)
	if err != nil {
		return nil, err
	}
	return append(times, times[1].Rate(float64(shape.Batch))), nil
}

package gpt

import (
	"fmt"
	"math"

	"gatehouse/native/internal/bench"
	"gatehouse/native/internal/torch"
)

// The number of steps is fixed, so that every run ends at the same loss.
const (
	warmupSteps, timedSteps = 5, 60
	finalSteps              = 10 // whose losses are the result
	learningRate            = 2e-3
)

// Train measures whole training steps.
func (s Suite) Train(recorder bench.Recorder) {
	shape := s.model(16, 256)
	if s.quick {
		shape = s.model(4, 64)
	}
	c := bench.Case{Benchmark: "training/gpt-mini", Params: s.params(shape), Metrics: []bench.Metric{
		{Name: "step_time", Unit: "s"},
		{Name: "throughput", Unit: "tokens/s", Higher: true, Restates: "step_time"},
		{Name: "peak_memory", Unit: "B"},
		{Name: "loss", Unit: "nats"},
	}}
	report(recorder, c, func() ([]bench.Values, error) { return s.train(shape, learningRate) })
}

func (s Suite) train(shape torch.Shape, learningRate float64) ([]bench.Values, error) {
	var trainer torch.Trainer
	defer func() { trainer.Close() }()
	var times, losses []float64
	takeSteps := func(count int) error {
		for range count {
			seconds, err := s.engine.Time(trainer.Step)
			if err != nil {
				return err
			}
			loss, err := trainer.Loss()
			if err != nil {
				return err
			}
			times, losses = append(times, seconds), append(losses, loss)
		}
		return nil
	}

	// Memory peaks in the second step, when the optimizer has its state, so
	// the meter can be off while steps are timed.
	peak, err := s.engine.PeakMemory(func() (err error) {
		if trainer, err = s.engine.NewTrainer(shape, learningRate); err != nil {
			return err
		}
		return takeSteps(warmupSteps)
	})
	if err != nil {
		return nil, err
	}
	if err := takeSteps(timedSteps); err != nil {
		return nil, err
	}
	if err := checkLearning(losses); err != nil {
		return nil, err
	}

	stepTime := bench.Values{Warmup: times[:warmupSteps], Samples: times[warmupSteps:]}
	var memory bench.Values
	if peak > 0 {
		memory.Samples = []float64{float64(peak)}
	}
	loss := bench.Values{Samples: losses[len(losses)-finalSteps:], PerStep: losses}
	return []bench.Values{stepTime, stepTime.Rate(float64(shape.Batch * shape.Sequence)), memory, loss}, nil
}

// checkLearning wants more of a fall than an easy batch could give by luck.
func checkLearning(losses []float64) error {
	for step, loss := range losses {
		if math.IsNaN(loss) || math.IsInf(loss, 0) {
			return fmt.Errorf("%w: the loss is %v at step %d", bench.ErrWrong, loss, step+1)
		}
	}
	if first, last := losses[0], losses[len(losses)-1]; last > 0.8*first {
		return fmt.Errorf("%w: the loss did not fall: it went from %.3g to %.3g in %d steps", bench.ErrWrong, first, last, len(losses))
	}
	return nil
}

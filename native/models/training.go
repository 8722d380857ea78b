package models

import (
	"fmt"
	"math"

	"gatehouse/internal/stats"
	"gatehouse/native/bench"
	"gatehouse/native/harness"
	"gatehouse/native/torch"
)

const (
	// Memory peaks by the second step, so the meter can be off while steps are timed.
	meteredSteps = 2
	// The loss is that of the same steps however many are timed, so that runs compare.
	lossSteps, finalSteps = 35, 10
	// It has to fall by more than an easy batch could give by luck.
	leastFall = 0.1
)

// Few CPUs compute in fp16, so there it has to be asked for.
var trainingGrid = grid{
	torch.GPT: {
		quick: axes{[]string{bench.Tiny}, []string{fp32, bf16}, []int{2}, []int{32}},
		cpu:   axes{[]string{bench.Tiny, bench.Small}, []string{fp32, bf16}, []int{4}, []int{256}},
		gpu:   axes{[]string{bench.Small, bench.Medium, bench.Large}, []string{fp32, bf16, fp16}, []int{16}, []int{512}},
	},
	torch.ResNet18: {
		quick: axes{[]string{bench.Tiny}, []string{fp32}, []int{8}, nil},
		cpu:   axes{[]string{bench.Small}, []string{fp32, bf16}, []int{8}, nil},
		gpu:   axes{[]string{bench.Large}, []string{fp32, bf16, fp16}, []int{128}, nil},
	},
}

// ValidateTraining returns the first choice that the training suite cannot follow.
func ValidateTraining(c bench.Choices) error { return validate(c, fp32, bf16, fp16) }

// Training lists the jobs of the training suite.
func Training(r harness.Harness) []harness.Job {
	var jobs []harness.Job
	for _, p := range trainingGrid.points(r) {
		peak := peakFLOPS(r.Engine.Card(), p.Type)
		jobs = append(jobs, harness.Job{
			Case:  p.describe(r, "training", trainingMetrics(p.Architecture, peak)),
			Start: func() (harness.Trial, error) { return startTraining(r.Engine, p.Model, learningRate(p.Model), peak) },
		})
	}
	return jobs
}

func trainingMetrics(architecture torch.Architecture, peak float64) []bench.Metric {
	metrics := []bench.Metric{
		{Name: "step_time", Unit: "s"},
		{Name: "forward_time", Unit: "s", Restates: "step_time"},
		{Name: "backward_time", Unit: "s", Restates: "step_time"},
		{Name: "optimizer_time", Unit: "s", Restates: "step_time"},
		{Name: "throughput", Unit: throughputUnits[architecture], Higher: true, Restates: "step_time"},
		{Name: "compute", Unit: "FLOP/s", Higher: true, Restates: "step_time"},
		{Name: "loss", Unit: "nats"},
	}
	if architecture == torch.GPT {
		metrics = append(metrics, bench.Metric{Name: "perplexity", Restates: "loss"})
	}
	if peak > 0 {
		metrics = append(metrics, bench.Metric{Name: "mfu", Unit: "%", Higher: true, Restates: "step_time"})
	}
	return metrics
}

var throughputUnits = map[torch.Architecture]string{torch.GPT: "tokens/s", torch.ResNet18: "images/s"}

// learningRate falls with the width, so that every size is stable from its first step.
func learningRate(m torch.Model) float64 {
	if m.Architecture == torch.GPT {
		return 0.256 / float64(m.Width)
	}
	return 0.032 / float64(m.Width)
}

type training struct {
	torch.Trainer
	model  torch.Model
	peak   float64 // the card's FLOP/s, or 0
	memory torch.Memory
	steps  []torch.TrainingStep
}

func startTraining(engine torch.Engine, model torch.Model, learningRate, peak float64) (_ harness.Trial, err error) {
	if model.Architecture == torch.ResNet18 && model.Batch < 2 {
		return nil, fmt.Errorf("%w: batch normalisation cannot be trained on one image: raise batches", bench.ErrSkipped)
	}
	t := &training{model: model, peak: peak}
	t.memory, err = engine.Meter(func() (err error) {
		if t.Trainer, err = engine.NewTrainer(model, learningRate); err != nil {
			return err
		}
		return t.trainUntil(meteredSteps)
	})
	if err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

func (t *training) Sample() (float64, error) {
	step, err := t.Step()
	t.steps = append(t.steps, step)
	if math.IsNaN(step.Loss) || math.IsInf(step.Loss, 0) {
		err = fmt.Errorf("%w: the loss is %v at step %d", bench.ErrWrong, step.Loss, len(t.steps))
	}
	return step.Seconds(), err
}

func (t *training) trainUntil(steps int) (err error) {
	for len(t.steps) < steps && err == nil {
		_, err = t.Sample()
	}
	return err
}

func (t *training) Finish(times bench.Values) (map[string]bench.Values, error) {
	values := memoryValues(t.memory)
	values["step_time"] = times
	values["forward_time"] = follow(times, t.steps, func(s torch.TrainingStep) float64 { return s.Forward })
	values["backward_time"] = follow(times, t.steps, func(s torch.TrainingStep) float64 { return s.Backward })
	values["optimizer_time"] = follow(times, t.steps, func(s torch.TrainingStep) float64 { return s.Optimizer })

	items := t.model.Batch
	if t.model.Architecture == torch.GPT {
		items *= t.model.Length
	}
	withCurve := times
	withCurve.PerStep = course(t.steps, torch.TrainingStep.Seconds)
	values["throughput"] = withCurve.Rate(float64(items))
	flops := stepFLOPs(t.model, t.Parameters)
	values["compute"] = times.Rate(flops)
	if t.peak > 0 {
		values["mfu"] = times.Rate(100 * flops / t.peak)
	}

	if times.Overdue && len(t.steps) < lossSteps {
		unknown := bench.Values{Note: fmt.Sprintf("max_time ended training after %d of the %d steps that the loss needs", len(t.steps), lossSteps)}
		values["loss"], values["perplexity"] = unknown, unknown
		return values, nil
	}
	if err := t.trainUntil(lossSteps); err != nil {
		return nil, err
	}
	values["loss"] = t.learning(func(s torch.TrainingStep) float64 { return s.Loss })
	values["perplexity"] = t.learning(func(s torch.TrainingStep) float64 { return math.Exp(s.Loss) })
	if first, final := t.steps[0].Loss, stats.Median(values["loss"].Samples); final > (1-leastFall)*first {
		const fewestTokens = 16
		if t.model.Architecture == torch.GPT && items < fewestTokens {
			return nil, fmt.Errorf("%w: %d tokens a step are too few to show that it learns: raise batches or lengths", bench.ErrSkipped, items)
		}
		return nil, fmt.Errorf("%w: the loss did not fall by a tenth: it went from %.3g to %.3g in %d steps", bench.ErrWrong, first, final, lossSteps)
	}
	return values, nil
}

func (t *training) learning(figure func(torch.TrainingStep) float64) bench.Values {
	return bench.Values{Samples: course(t.steps[lossSteps-finalSteps:lossSteps], figure), PerStep: course(t.steps, figure)}
}

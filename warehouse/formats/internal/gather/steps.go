package gather

import (
	"math"
	"slices"

	"gatehouse/warehouse/formats/steplog"
	"gatehouse/warehouse/result"
)

// Steps are the logged steps of one training run, in order.
type Steps []steplog.Step

var stepMetrics = []struct{ figure, metric, unit string }{
	{steplog.Seconds, "step_time", "s"},
	{steplog.TokensPerGPU, "throughput", "tokens/s"},
	{steplog.SamplesPerSecond, "sample_throughput", "samples/s"},
	{steplog.TokensPerSecond, "total_throughput", "tokens/s"},
	{steplog.TFLOPsPerGPU, "compute", "TFLOP/s"},
	{steplog.MFU, "mfu", "%"},
}

// Last returns the number of the last step, or 0.
func (s Steps) Last() int {
	if len(s) == 0 {
		return 0
	}
	return s[len(s)-1].Number
}

// Reach reports whether no further line was due before the step total.
func (s Steps) Reach(total int) bool {
	interval := s.Last()
	if len(s) > 1 {
		interval -= s[len(s)-2].Number
	}
	return len(s) > 0 && (s.Last() >= total || len(s) > 1 && s.Last()+interval > total)
}

// Curve returns one figure at each step that has it.
func (s Steps) Curve(figure string) (curve result.Curve) {
	for _, step := range s {
		if value, ok := step.Figures[figure]; ok && !math.IsNaN(value) && !math.IsInf(value, 0) {
			curve.Axis, curve.X, curve.Y = "step", append(curve.X, float64(step.Number)), append(curve.Y, value)
		}
	}
	return curve
}

// diverged reports whether the last loss is not a number. Such steps can be fast, since their arithmetic is trivial.
func (s Steps) diverged() bool {
	for _, step := range slices.Backward(s) {
		if loss, ok := step.Figures[steplog.Loss]; ok {
			return math.IsNaN(loss) || math.IsInf(loss, 0)
		}
	}
	return false
}

// Checked returns c, marked as wrong if the steps diverged.
func (s Steps) Checked(c Case) Case {
	if c.Outcome == "" && s.diverged() {
		c.Outcome, c.Message = result.Wrong, "the loss is not a finite number"
	}
	return c
}

// Record adds the steps' figures to c. The first measure of speed that they have is judged, and its metric returned.
func (s Steps) Record(c Case) (judged string) {
	firstCounted := 0.0
	for _, m := range stepMetrics {
		curve := s.Curve(m.figure)
		if len(curve.Y) == 0 {
			continue
		}
		res := result.Result{Series: result.Series{Metric: m.metric}, Unit: m.unit, Curve: curve, Restates: judged}
		if judged == "" {
			judged, firstCounted = m.metric, curve.X[WarmUp(curve.Y)]
			if slices.Max(curve.Y) <= 0 && c.Outcome == "" {
				c = c.Failing("the log reports no " + m.metric + " above zero")
			}
		}
		first := max(slices.IndexFunc(curve.X, func(step float64) bool { return step >= firstCounted }), 0)
		res.Samples = curve.Y[first:]
		if first > 0 {
			res.Warmup = curve.Y[:first]
		}
		c.Add(res)
	}
	if judged != "" {
		s.RecordLoss(c, judged)
	}
	if memory := s.Curve(steplog.MemoryGiB); len(memory.Y) > 0 {
		c.Add(result.Result{Series: result.Series{Metric: "reserved_memory"}, Unit: "GiB", Value: new(slices.Max(memory.Y)), Curve: memory})
	}
	return judged
}

// RecordLoss adds the last loss and its curve. It depends on seeds and data that a log does not fix, so it is not judged.
func (s Steps) RecordLoss(c Case, beside string) {
	if loss := s.Curve(steplog.Loss); len(loss.Y) > 0 {
		c.Add(result.Result{Series: result.Series{Metric: "loss"}, Better: result.Lower, Value: &loss.Y[len(loss.Y)-1], Curve: loss, Restates: beside})
	}
}

// WarmUp counts the values that come before the steady ones: the first, and those
// after it that are a quarter away from the second half's median. It leaves at least half.
func WarmUp(values []float64) int {
	half := len(values) / 2
	late := slices.Sorted(slices.Values(values[half:]))
	steady, count := late[len(late)/2], min(half, 1)
	for count < half && (values[count] > steady*1.25 || values[count] < steady/1.25) {
		count++
	}
	return count
}

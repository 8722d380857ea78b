package runners

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
	"time"

	"gatehouse/native/bench"
	"gatehouse/warehouse/result"
)

// Func is a Go function to measure.
type Func struct {
	Name   string        // of the benchmark, and of the run's suite
	Params result.Params // what was chosen, such as a size; may be nil
	Step   func() error  // does the work once
	// Budget is about how long to go on once there are 30 samples; 0: a second.
	Budget time.Duration
}

// shortestSample is long enough that reading the clock does not count.
const shortestSample = time.Millisecond

// MeasureFunc times a function in this process, after a warm-up and beside the
// machine's telemetry. Quick functions are called many times for each sample.
// The caller adds the commit, branch and role.
//
// A Step that returns an error or panics is no error: the run has a failed result.
func MeasureFunc(ctx context.Context, f Func) (result.Run, error) {
	if strings.TrimSpace(f.Name) == "" || f.Step == nil {
		return result.Run{}, errors.New("a Func needs a Name and a Step")
	}
	settings, err := Telemetry{}.withVariables()
	if err != nil {
		return result.Run{}, err
	}
	timed := result.Result{Series: result.Series{Benchmark: f.Name, Params: f.Params}, Unit: "s"}
	run, err := Observe(ctx, f.Name, settings, io.Discard, func(began time.Time) {
		values, err := f.sample(ctx)
		if err != nil {
			timed.Outcome, timed.Message = result.Failed, err.Error()
			return
		}
		timed.Warmup, timed.Samples, timed.Message = values.Warmup, values.Samples, values.Note
		timed.Span = result.Span{From: values.Began.Sub(began).Seconds(), To: values.Ended.Sub(began).Seconds()}
	})
	if err = cmp.Or(err, context.Cause(ctx)); err != nil {
		return result.Run{}, err
	}
	if settings.Off {
		run.Telemetry, run.Conditions = nil, nil
	}
	timed.Normalize()
	run.Suite, run.Results, run.Environment["go"] = f.Name, []result.Result{timed}, runtime.Version()
	return run, run.Check()
}

func (f Func) sample(ctx context.Context) (_ bench.Values, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	calls := 1
	probe := func() (float64, error) {
		for {
			start := time.Now()
			for range calls {
				if err := f.Step(); err != nil {
					return 0, err
				}
			}
			if took := time.Since(start); took >= shortestSample {
				return took.Seconds() / float64(calls), ctx.Err()
			}
			calls *= 2
		}
	}
	schedule := bench.Schedule{Warmup: 5, Min: 30, Max: 10_000, Budget: cmp.Or(f.Budget, time.Second), Limit: max(f.Budget, 5*time.Minute)}
	values, err := schedule.Sample(new(bench.Rule), bench.Stopwatch(), probe)
	if err != nil {
		return bench.Values{}, err
	}
	return values[0], nil
}

package runners_test

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log"
	"slices"
	"testing"
	"time"

	"gatehouse/runners"
	"gatehouse/warehouse/result"
)

func ExampleMeasureFunc() {
	block := make([]byte, 4096)
	run, err := runners.MeasureFunc(context.Background(), runners.Func{Name: "checksum", Budget: 50 * time.Millisecond,
		Step: func() error { block[0] = sha256.Sum256(block)[0]; return nil }})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(run.Results[0].Series, run.Results[0].Unit, run.Results[0].Outcome)
	// Output: checksum time s ok
}

func TestAFuncsSamplesAreOfOneCall(t *testing.T) {
	calls, inside := 0, time.Now()
	run, err := runners.MeasureFunc(t.Context(), runners.Func{Name: "count", Budget: time.Nanosecond, Step: func() error { calls++; return nil }})
	if err != nil {
		t.Fatal(err)
	}
	got := run.Results[0]
	if len(got.Warmup) != 5 || len(got.Samples) != 30 || calls < 10*35 {
		t.Errorf("%d calls gave %d warm-up values and %d samples", calls, len(got.Warmup), len(got.Samples))
	}
	// Each sample lasts a millisecond or more, so this holds only if it was divided by its calls.
	if all := time.Since(inside).Seconds(); slices.Min(got.Samples) <= 0 || slices.Min(got.Samples)*float64(calls) > 4*all {
		t.Errorf("%d calls of %g s cannot fit in %g s", calls, slices.Min(got.Samples), all)
	}
	if run.Suite != "count" || run.Testbed != runners.Machine().Name() || run.Environment["go"] == "" {
		t.Errorf("the run is %q on %q with %v", run.Suite, run.Testbed, run.Environment)
	}
}

func TestAFuncThatFailsIsAResult(t *testing.T) {
	for want, step := range map[string]func() error{
		"no disk":        func() error { return errors.New("no disk") },
		"panic: too big": func() error { panic("too big") },
	} {
		run, err := runners.MeasureFunc(t.Context(), runners.Func{Name: "load", Step: step})
		if err != nil || run.Results[0].Outcome != result.Failed || run.Results[0].Message != want {
			t.Errorf("got %+v and %v, want a failure with %q", run.Results, err, want)
		}
	}
}

func TestAFuncEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	_, err := runners.MeasureFunc(ctx, runners.Func{Name: "load", Budget: time.Hour, Step: func() error { cancel(); return nil }})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if _, err := runners.MeasureFunc(t.Context(), runners.Func{Name: "load"}); err == nil {
		t.Error("a Func without a Step was measured")
	}
}

package runners_test

import (
	"slices"
	"testing"
	"time"

	"gatehouse/runners"
	"gatehouse/warehouse/result"
	"gatehouse/warehouse/result/signals"
)

func TestNativeResultsLineUpWithTelemetry(t *testing.T) {
	suite := runners.Suite{Builtin: "operators", Quick: true, Env: map[string]string{"PATH": t.TempDir()}}
	run := measure(t, suite, runners.Options{Telemetry: runners.Telemetry{Interval: 100 * time.Millisecond}})
	watched := run.Conditions[slices.IndexFunc(run.Conditions, func(c result.Condition) bool { return c.Signal == signals.Duration })].Mean
	sampled := 0.0
	for _, seconds := range run.Results[0].Samples {
		sampled += seconds
	}
	for _, r := range run.Results {
		if r.Span.From <= 0 || r.Span.To-r.Span.From < sampled || r.Span.To > watched {
			t.Errorf("%s spans %+v, of %g s, with %g s of samples", r.Series, r.Span, watched, sampled)
		}
	}
}

func TestSwitchingTelemetry(t *testing.T) {
	suite := runners.Suite{Name: "a", Command: `printf 'benchmark,unit,value\nx,s,1\n'`}
	for variable, want := range map[string]bool{"": false, "off": false, "On": true} {
		t.Setenv("GATEHOUSE_TELEMETRY", variable)
		if run := measure(t, suite, runners.Options{Telemetry: runners.Telemetry{Off: true}}); (len(run.Conditions) > 3) != want {
			t.Errorf("with %q: %v", variable, run.Conditions)
		}
	}
	t.Setenv("GATEHOUSE_TELEMETRY", "maybe")
	_, err := runners.Measure(t.Context(), suite, runners.Options{})
	wantError(t, err, "set it to on or off")
}

package runners

import (
	"context"
	"time"

	"gatehouse/runners/internal/host"
	"gatehouse/runners/internal/process"
	"gatehouse/warehouse/result"
)

// Telemetry says how the machine is watched during a measurement.
type Telemetry struct {
	Off      bool
	Interval time.Duration // 0: a second
}

// watched performs a measurement, and adds its time and telemetry. The spans and
// readings that perform returns count from the moment that it was called.
func (t task) watched(ctx context.Context, perform measurement) (result.Run, process.Ending, error) {
	start := time.Now()
	stop := host.Watch("/proc", start)
	run, ending, err := perform(ctx)
	run.Time, run.Telemetry = start.UTC(), append(stop(), run.Telemetry...)
	return run, ending, err
}

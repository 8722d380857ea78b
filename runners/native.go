package runners

import (
	"context"

	"gatehouse/native"
	"gatehouse/runners/internal/process"
	"gatehouse/runners/internal/progress"
	"gatehouse/runners/internal/worker"
	"gatehouse/warehouse/result"
)

// nativeEngine measures the cgo suites, in worker processes.
type nativeEngine struct{ task }

func (t nativeEngine) validate() error { return t.request().Validate() }

func (t nativeEngine) check(ctx context.Context) error { return native.Check(ctx, t.request()) }

func (t nativeEngine) prepare(ctx context.Context) (measurement, error) {
	plan, err := native.Prepare(ctx, t.request())
	return func(ctx context.Context) (result.Run, process.Ending, error) {
		meter := progress.New(t.Log, t.Name)
		defer meter.Close()
		supervisor := worker.Supervisor{Plan: plan, Only: t.Only, Job: t.job(), Progress: meter.Update}
		supervisor.Job.Log = meter
		for name, value := range t.Env {
			supervisor.Forwarded = append(supervisor.Forwarded, name+"="+value)
		}
		return supervisor.Run(ctx)
	}, err
}

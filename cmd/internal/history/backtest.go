package history

import (
	"context"

	"gatehouse/baselines"
	"gatehouse/cmd/internal/project"
	"gatehouse/gate"
	"gatehouse/warehouse"
)

// Backtest replays each testbed's history through the gate.
func Backtest(ctx context.Context, p *project.Project, changes int) (reports []gate.BacktestReport, err error) {
	var all []*baselines.Baseline
	err = p.Read(ctx, func(w *warehouse.Warehouse) error {
		all, err = mainlines(ctx, p, w, Reach{})
		return err
	})
	if err != nil {
		return nil, err
	}
	for _, b := range all {
		report, failure := gate.Backtest(b, p.CIPolicy(), changes)
		if failure == nil {
			reports = append(reports, report)
			continue
		}
		err = failure
		if len(all) > 1 {
			p.Warn(failure)
		}
	}
	if len(reports) > 0 {
		return reports, nil
	}
	return nil, err
}

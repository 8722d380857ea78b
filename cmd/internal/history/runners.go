package history

import (
	"context"
	"errors"

	"gatehouse/baselines"
	"gatehouse/cmd/internal/project"
	"gatehouse/warehouse"
)

// Runners compares each testbed's hosts and cards.
func Runners(ctx context.Context, p *project.Project) (runners []baselines.Runner, err error) {
	err = p.Read(ctx, func(w *warehouse.Warehouse) error {
		all, err := mainlines(ctx, p, w, Reach{})
		for _, b := range all {
			runners = append(runners, b.Runners()...)
		}
		return err
	})
	if err == nil && len(runners) == 0 {
		err = errors.New(`no baseline run names its host or its cards: gatehouse's own runs do, and an imported one needs a "host"`)
	}
	return runners, err
}

package serve

import (
	"context"
	"fmt"

	"gatehouse/cmd/internal/project"
	"gatehouse/internal/display"
)

// WriteSite writes the explorer as static files. With no warehouse it leaves an earlier site as it is.
func WriteSite(ctx context.Context, p *project.Project, dir string) error {
	if err := p.FetchAll(ctx); err != nil {
		return err
	}
	if err := checkWarehouse(ctx, p); err != nil {
		return err
	}
	runs, err := explorerOf(ctx, p).WriteSite(ctx, dir)
	if err != nil {
		return fmt.Errorf("write the site: %w", err)
	}
	p.Logf("Wrote the explorer of %s to %s. Open its index.html, or publish the folder.", display.Count(runs, "run", "runs"), dir)
	return nil
}

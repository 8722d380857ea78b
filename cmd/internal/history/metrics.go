package history

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"time"

	"gatehouse/cmd/internal/project"
	"gatehouse/dashboards"
)

// Metrics serves /metrics from the warehouse on this machine, which it never writes.
func Metrics(p *project.Project) http.Handler {
	return dashboards.Metrics(p.Warehouse(), func(ctx context.Context) (dashboards.Mainline, error) {
		// A runner whose clock is a little ahead has still run.
		m, err := readMainline(ctx, p, p.ReadHere, time.Now().Add(time.Hour))
		m.Now = time.Now()
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			p.Warn(fmt.Errorf("/metrics keeps its last figures: %w", err))
		}
		return m, err
	})
}

package dashboards

import (
	"context"
	"net/http"

	"gatehouse/dashboards/internal/exporter"
	"gatehouse/dashboards/internal/trends"
)

// Metrics serves the latest results, the open regressions and each testbed's last
// run to Prometheus. It answers from memory, and calls load again once the
// warehouse file at path has changed. An error that wraps fs.ErrNotExist stands
// for an empty warehouse; after any other, the figures from before it stay.
func Metrics(path string, load func(context.Context) (Mainline, error)) http.Handler {
	return exporter.New(path, func(ctx context.Context) (trends.Mainline, error) {
		m, err := load(ctx)
		return m.internal(), err
	})
}

package serve

import (
	"fmt"
	"io"
	"net/http"
)

// Live serves a job's metrics at /metrics in the background, until the program ends.
func Live(address string, metrics http.Handler, log io.Writer) error {
	listener, err := listen(address, 9401)
	if err != nil {
		return err
	}
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", metrics)
	routes.Handle("GET /{$}", http.RedirectHandler("/metrics", http.StatusFound))
	fmt.Fprintf(log, "Live metrics are at http://%s/metrics\n", listener.Addr())
	go func() {
		fmt.Fprintf(log, "warning: live metrics are no longer served: %v\n", newServer(routes).Serve(listener))
	}()
	return nil
}

// Package scrape serves a job's live metrics for as long as the job runs.
package scrape

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"time"
)

// Serve answers at /metrics in the background, until the program ends. A bare
// port is one on this machine's loopback.
func Serve(address string, metrics http.Handler, log io.Writer) error {
	if _, err := strconv.Atoi(address); err == nil {
		address = "127.0.0.1:" + address
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return fmt.Errorf("%w: give a free port, like 127.0.0.1:9400, or :9400 for other machines too", err)
	}
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", metrics)
	routes.Handle("GET /{$}", http.RedirectHandler("/metrics", http.StatusFound))
	fmt.Fprintf(log, "Live metrics are at http://%s/metrics\n", listener.Addr())
	go func() {
		server := http.Server{Handler: routes, ReadHeaderTimeout: 10 * time.Second}
		fmt.Fprintf(log, "warning: live metrics are no longer served: %v\n", server.Serve(listener))
	}()
	return nil
}

package serve

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"time"
)

// listen takes a bare port for one on loopback. Its error suggests the spare port.
func listen(address string, spare int) (net.Listener, error) {
	if _, err := strconv.Atoi(address); err == nil {
		address = "127.0.0.1:" + address
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w: give a free port, like %d, or :%[2]d for other machines too", err, spare)
	}
	return listener, nil
}

func newServer(handler http.Handler) *http.Server {
	return &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute}
}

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

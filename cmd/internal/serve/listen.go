package serve

import (
	"fmt"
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

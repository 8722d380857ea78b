// Package serve puts the explorer and the metrics on a port, or the explorer in a folder.
package serve

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"strconv"

	"gatehouse/cmd/internal/history"
	"gatehouse/cmd/internal/project"
	"gatehouse/dashboards"
	"gatehouse/warehouse"
)

// Options say where to serve.
type Options struct {
	Address string   // a bare port is one on loopback
	Hosts   []string // further names by which loopback may be asked
}

// Run serves the explorer and /metrics, and follows the shared store, until the context ends.
func Run(ctx context.Context, p *project.Project, o Options) error {
	listener, err := listen(o.Address, 8081)
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	defer listener.Close()
	stop, err := p.Follow(ctx)
	if err != nil {
		return err
	}
	defer stop()
	if err := checkWarehouse(ctx, p); errors.Is(err, fs.ErrNotExist) {
		p.Warn(err)
	} else if err != nil {
		return err
	}
	own, _ := os.Hostname()
	announce(p, listener.Addr().(*net.TCPAddr), own)

	routes := http.NewServeMux()
	routes.Handle("/", explorerOf(ctx, p).Handler())
	routes.Handle("GET /metrics", history.Metrics(p))
	server := newServer(guard(routes, append([]string{own, o.Address}, o.Hosts...)))
	server.BaseContext = func(net.Listener) context.Context { return ctx }
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func announce(p *project.Project, address *net.TCPAddr, hostname string) {
	shown := address.String()
	if address.IP.IsUnspecified() {
		shown = net.JoinHostPort(hostname, strconv.Itoa(address.Port))
	}
	if !address.IP.IsLoopback() {
		p.Warn(errors.New("there is no login, so whoever can reach this port can read every result"))
	}
	p.Logf("The explorer of %s is at http://%s/ until you press Ctrl-C.", p.Shown(p.Warehouse()), shown)
}

func explorerOf(ctx context.Context, p *project.Project) dashboards.Explorer {
	return dashboards.Explorer{Warehouse: p.Warehouse(), Repository: p.WebAddress(ctx)}
}

func checkWarehouse(ctx context.Context, p *project.Project) error {
	w, err := warehouse.OpenReadOnly(ctx, p.Warehouse())
	if err != nil {
		return p.ExplainAbsence(err)
	}
	return w.Close()
}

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
	"sync"
	"time"

	"gatehouse/cmd/internal/project"
	"gatehouse/dashboards"
	"gatehouse/internal/display"
	"gatehouse/warehouse"
)

// Options say where to serve, and what besides the explorer.
type Options struct {
	Address  string   // a bare port is one on loopback
	Hosts    []string // further names by which loopback may be asked
	Explorer dashboards.Explorer
	Metrics  http.Handler
}

// Run serves the explorer and /metrics, and follows the shared store, until the context ends.
func Run(ctx context.Context, log project.Log, storage *project.Storage, o Options) error {
	listener, err := listen(o.Address, 8081)
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	defer listener.Close()
	fetched := make(chan struct{})
	stop, err := storage.Follow(ctx, sync.OnceFunc(func() { close(fetched) }))
	if err != nil {
		return err
	}
	defer stop()
	if err := checkWarehouse(ctx, storage); errors.Is(err, fs.ErrNotExist) {
		log.Warn(err)
	} else if err != nil {
		return err
	}
	own, _ := os.Hostname()
	announce(log, storage, listener.Addr().(*net.TCPAddr), own)

	routes := http.NewServeMux()
	routes.Handle("/", o.Explorer.Handler())
	routes.Handle("GET /metrics", onceFetched(fetched, 3*time.Second, o.Metrics))
	server := newServer(guard(routes, append([]string{own, o.Address}, o.Hosts...)))
	server.BaseContext = func(net.Listener) context.Context { return ctx }
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// onceFetched fails until the store has been read, since the figures of an empty cache would pass for no regressions.
func onceFetched(fetched <-chan struct{}, patience time.Duration, metrics http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-fetched:
			metrics.ServeHTTP(w, r)
		case <-time.After(patience):
			w.Header().Set("Retry-After", "5")
			http.Error(w, "the store is still being fetched: try again in a moment", http.StatusServiceUnavailable)
		}
	}
}

func announce(log project.Log, storage *project.Storage, address *net.TCPAddr, hostname string) {
	shown := address.String()
	if address.IP.IsUnspecified() {
		shown = net.JoinHostPort(hostname, strconv.Itoa(address.Port))
	}
	if !address.IP.IsLoopback() {
		log.Warn(errors.New("there is no login, so whoever can reach this port can read every result"))
	}
	log.Printf("The explorer of %s is at http://%s/ until you press Ctrl-C.", storage, shown)
}

func checkWarehouse(ctx context.Context, storage *project.Storage) error {
	return storage.ReadHere(ctx, func(*warehouse.Warehouse) error { return nil })
}

// WriteSite writes the explorer as static files. With no warehouse it leaves an earlier site as it is.
func WriteSite(ctx context.Context, log project.Log, storage *project.Storage, explorer dashboards.Explorer, dir string) error {
	if err := storage.FetchAll(ctx); err != nil {
		return err
	}
	if err := checkWarehouse(ctx, storage); err != nil {
		return err
	}
	runs, err := explorer.WriteSite(ctx, dir)
	if err != nil {
		return fmt.Errorf("write the site: %w", err)
	}
	log.Printf("Wrote the explorer of %s to %s. Open its index.html, or publish the folder.", display.Count(runs, "run", "runs"), dir)
	return nil
}

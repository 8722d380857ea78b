// Package serve puts the explorer on a port, or in a folder.
package serve

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"gatehouse/dashboards"
	"gatehouse/internal/spelling"
	"gatehouse/warehouse"
)

// Options say what to serve, and where.
type Options struct {
	Warehouse string
	Address   string   // a bare port is one on loopback
	Hosts     []string // further names by which loopback may be asked
	Metrics   http.Handler
	Log       io.Writer
}

// Run serves until the context ends.
func Run(ctx context.Context, o Options) error {
	switch err := check(ctx, o.Warehouse); {
	case errors.Is(err, fs.ErrNotExist):
		fmt.Fprintf(o.Log, "warning: %v\n", err)
	case err != nil:
		return err
	}
	if _, err := strconv.Atoi(o.Address); err == nil {
		o.Address = "127.0.0.1:" + o.Address
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", o.Address)
	if err != nil {
		return fmt.Errorf("%w: give --listen a free port, like 8081, or :8081 for other machines too", err)
	}
	address := listener.Addr().(*net.TCPAddr)
	own, _ := os.Hostname()
	shown := address.String()
	if address.IP.IsUnspecified() {
		shown = net.JoinHostPort(own, strconv.Itoa(address.Port))
	}
	if !address.IP.IsLoopback() {
		fmt.Fprintln(o.Log, "warning: there is no login, so whoever can reach this port can read every result")
	}
	fmt.Fprintf(o.Log, "The explorer of %s is at http://%s/ until you press Ctrl-C.\n", o.Warehouse, shown)

	routes := http.NewServeMux()
	routes.Handle("/", dashboards.Explorer(o.Warehouse))
	routes.Handle("GET /metrics", o.Metrics)
	asked, _, _ := net.SplitHostPort(o.Address)
	server := http.Server{
		Handler:           guard(routes, append([]string{own, asked}, o.Hosts...)),
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute,
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// guard keeps out a web page that has pointed its own name at loopback (DNS
// rebinding). Its requests still carry that name.
func guard(next http.Handler, names []string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host := hostOf(r.Host)
		_, notAddress := netip.ParseAddr(host)
		local, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
		if notAddress == nil || host == "localhost" || strings.HasSuffix(host, ".localhost") || local != nil && !local.IP.IsLoopback() ||
			slices.ContainsFunc(names, func(name string) bool { return hostOf(name) == host }) {
			next.ServeHTTP(w, r)
			return
		}
		http.Error(w, fmt.Sprintf("gatehouse does not answer to the name %q: use localhost, or start it with --allow-host", host), http.StatusForbidden)
	})
}

func hostOf(authority string) string {
	if host, _, err := net.SplitHostPort(authority); err == nil {
		authority = host
	}
	return strings.ToLower(strings.Trim(authority, "[]."))
}

type absentError string

func (absentError) Unwrap() error { return fs.ErrNotExist }
func (path absentError) Error() string {
	return fmt.Sprintf("there is no warehouse at %s: make one with `gatehouse run`, `ingest` or `sync`, or name another with --db", string(path))
}

func check(ctx context.Context, path string) error {
	w, err := warehouse.OpenReadOnly(ctx, path)
	if errors.Is(err, fs.ErrNotExist) {
		return absentError(path)
	} else if err != nil {
		return err
	}
	return w.Close()
}

// WriteSite writes the explorer as static files. With no warehouse it leaves an earlier site as it is.
func WriteSite(ctx context.Context, path, dir string, log io.Writer) error {
	if err := check(ctx, path); err != nil {
		return err
	}
	runs, err := dashboards.WriteSite(ctx, path, dir)
	if err != nil {
		return fmt.Errorf("write the site: %w", err)
	}
	fmt.Fprintf(log, "Wrote the explorer of %s to %s. Open its index.html, or publish the folder.\n", spelling.Count(runs, "run", "runs"), dir)
	return nil
}

package serve

import (
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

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

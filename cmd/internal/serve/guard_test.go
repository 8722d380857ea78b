package serve

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestLoopbackAnswersOnlyToItsOwnNames(t *testing.T) {
	guarded := guard(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}), []string{"Bench.example:443"})
	for _, c := range []struct {
		local, host string
		answered    bool
	}{
		{"127.0.0.1", "127.0.0.1:8080", true},
		{"127.0.0.1", "LOCALHOST.:9000", true}, // through a tunnel, the port is another
		{"::1", "[::1]", true},
		{"127.0.0.1", "bench.example", true},
		{"192.0.2.1", "runner-7:8080", true},
		{"127.0.0.1", "rebound.example:8080", false},
		{"::1", "localhost.rebound.example", false},
		{"127.0.0.1", "127.0.0.1.rebound.example", false},
		{"127.0.0.1", "notlocalhost", false},
	} {
		ctx := context.WithValue(t.Context(), http.LocalAddrContextKey, &net.TCPAddr{IP: net.ParseIP(c.local)})
		request, answer := httptest.NewRequestWithContext(ctx, http.MethodGet, "/", nil), httptest.NewRecorder()
		request.Host = c.host
		guarded.ServeHTTP(answer, request)
		if answered := answer.Code == http.StatusOK; answered != c.answered {
			t.Errorf("%s on %s: status %d", c.host, c.local, answer.Code)
		}
	}
}

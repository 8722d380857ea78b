package load

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// net/http reads the proxy variables once, so they are tried in a process of their own.
func TestOnlyARunningServerOnAnotherHostIsReachedThroughTheProxy(t *testing.T) {
	if os.Getenv("PROXY_TEST") == "" {
		proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprintf(w, `{"data": [{"id": %q}]}`, r.RequestURI)
		}))
		defer proxy.Close()
		address := proxy.Listener.Addr().String()
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = []string{"PROXY_TEST=" + address, "HTTP_PROXY=http://user:secret@" + address, "NO_PROXY=near.invalid"}
		if printed, err := child.CombinedOutput(); err != nil || !strings.Contains(string(printed), "PASS") {
			t.Fatalf("%v\n%s", err, printed)
		}
		return
	}
	for name, client := range map[string]*Client{
		"a server that the suite started": NewClient("http://far.invalid", "", true),
		"a host in NO_PROXY":              NewClient("http://near.invalid", "", false),
		"this host":                       NewClient("http://127.0.0.1:8000", "", false),
	} {
		if proxy := client.Proxy(); proxy != "" {
			t.Errorf("%s is reached through %s", name, proxy)
		}
	}
	far := NewClient("http://far.invalid", "", false)
	if named := far.Proxy(); named != os.Getenv("PROXY_TEST") {
		t.Fatalf("the proxy is named %q, which should be its address without the password", named)
	}
	if asked, err := far.Model(t.Context()); err != nil || asked != "http://far.invalid/v1/models" {
		t.Errorf("the proxy was asked for %q: %v", asked, err)
	}
}

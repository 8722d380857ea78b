// Package browsertest drives pages in a real Chromium.
package browsertest

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"gatehouse/dashboards/internal/page"
	"gatehouse/internal/testkit/enginetest"
)

// Start returns the context of a headless Chromium that can reach only loopback.
func Start(t testing.TB) context.Context {
	enginetest.Slow(t)
	missing := t.Skip
	if enginetest.Required() {
		missing = t.Fatal
	}
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		missing("chromium is not on PATH")
	}
	if page.EmbeddedBundle("report").Script == "" {
		missing("the scripts are not bundled: run `make charts`")
	}

	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(chromium), chromedp.DisableGPU, chromedp.WSURLReadTimeout(2*time.Minute),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	)
	// Not t.Context, which ends before the cleanups can close the browser in order.
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	if err := chromedp.Do(ctx); err != nil {
		t.Fatal(err)
	}
	return ctx
}

// Tab shows a page, and fails the test on anything in its console and on any outside request.
type Tab struct {
	t   testing.TB
	Ctx context.Context
}

// Open shows the page at an address, 1280 pixels wide. It may request only what starts with that address, up to any "#".
func Open(browser context.Context, t testing.TB, address string) Tab {
	ctx, cancel := chromedp.NewContext(browser)
	t.Cleanup(cancel)
	inside, _, _ := strings.Cut(address, "#")
	inside = strings.TrimSuffix(inside, "index.html")
	err := chromedp.Listen(ctx, func(event any) {
		switch event := event.(type) {
		case *runtime.EventExceptionThrown:
			t.Errorf("exception: %s", event.ExceptionDetails.Exception.Description)
		case *runtime.EventConsoleAPICalled:
			t.Errorf("console.%s was called", event.Type)
		case *log.EventEntryAdded:
			t.Errorf("console: %s", event.Entry.Text)
		case *network.EventRequestWillBeSent:
			if url := event.Request.URL; !strings.HasPrefix(url, inside) && !strings.HasPrefix(url, "data:") {
				t.Errorf("requested %s", url)
			}
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	p := Tab{t, ctx}
	p.Do(chromedp.EmulateViewport(1280, 900), chromedp.Navigate(address))
	return p
}

// Do takes the steps, or fails the test.
func (p Tab) Do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	if err := chromedp.Do(p.Ctx, steps...); err != nil {
		p.t.Fatal(err)
	}
}

// Expect waits until a condition in JavaScript holds. In it, all(selector) is
// the visible elements that match, and text(selector) is the first one's text.
func (p Tab) Expect(condition string) {
	p.t.Helper()
	const helpers = `const all = s => [...document.querySelectorAll(s)].filter(e => e.checkVisibility()), text = s => all(s)[0]?.textContent ?? "";`
	if _, err := chromedp.Run(p.Ctx, chromedp.PollFunction[chromedp.Void]("() => {"+helpers+"return "+condition+"}", chromedp.WithPollingTimeout(90*time.Second))); err != nil {
		shown, _ := chromedp.Run(p.Ctx, chromedp.Evaluate[string](`location.hash + "\n" + document.body.innerText.slice(0, 2500)`))
		p.t.Fatalf("%.1000s: %v\n%s", condition, err, shown)
	}
}

// Press types keys into an element.
func (p Tab) Press(selector, keys string) {
	p.t.Helper()
	p.Do(chromedp.Focus(chromedp.CSS(selector)), chromedp.KeyEvent(keys))
}

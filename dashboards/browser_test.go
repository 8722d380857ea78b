package dashboards_test

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"gatehouse/dashboards"
	"gatehouse/dashboards/internal/page"
	"gatehouse/gate"
)

// startBrowser returns the context of a headless Chromium.
func startBrowser(t *testing.T) context.Context {
	missing := t.Skip
	if os.Getenv("GATEHOUSE_REQUIRE_ENGINES") == "1" {
		missing = t.Fatal
	}
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		missing("chromium is not on PATH")
	}
	if page.EmbeddedBundle("report").Script == "" {
		missing("the scripts are not bundled: run `npm ci && npm run build` in dashboards/web")
	}

	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(chromium), chromedp.DisableGPU,
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"),
	)
	// Not t.Context, which ends before the cleanups can close the browser in order.
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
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

// tab shows one report, and fails the test on anything in its console and on
// any request but the one for the file.
type tab struct {
	t   *testing.T
	ctx context.Context
}

func openReport(browser context.Context, t *testing.T, v *gate.Verdict) tab {
	var html bytes.Buffer
	if err := dashboards.WriteReport(&html, v); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "report.html")
	if err := os.WriteFile(path, html.Bytes(), 0o644); err != nil {
		t.Fatal(err)
	}

	ctx, cancel := chromedp.NewContext(browser)
	t.Cleanup(cancel)
	err := chromedp.Listen(ctx, func(event any) {
		switch event := event.(type) {
		case *runtime.EventExceptionThrown:
			t.Errorf("exception: %s", event.ExceptionDetails.Exception.Description)
		case *runtime.EventConsoleAPICalled:
			t.Errorf("console.%s was called", event.Type)
		case *log.EventEntryAdded:
			t.Errorf("console: %s", event.Entry.Text)
		case *network.EventRequestWillBeSent:
			if address := event.Request.URL; !strings.HasSuffix(address, "/report.html") && address != "data:," {
				t.Errorf("requested %s", address)
			}
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	p := tab{t, ctx}
	p.do(chromedp.EmulateViewport(1280, 900), chromedp.Navigate("file://"+path))
	return p
}

func (p tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	if err := chromedp.Do(p.ctx, steps...); err != nil {
		p.t.Fatal(err)
	}
}

// expect waits until a condition in JavaScript holds. In it, all(selector) is
// the visible elements that match, and text(selector) is the first one's text.
func (p tab) expect(condition string) {
	p.t.Helper()
	const helpers = `const all = s => [...document.querySelectorAll(s)].filter(e => e.checkVisibility()), text = s => all(s)[0]?.textContent ?? "";`
	if _, err := chromedp.Run(p.ctx, chromedp.PollFunction[chromedp.Void]("() => {"+helpers+"return "+condition+"}")); err != nil {
		p.t.Fatalf("%s: %v", condition, err)
	}
}

func (p tab) press(selector, keys string) {
	p.t.Helper()
	p.do(chromedp.Focus(chromedp.CSS(selector)), chromedp.KeyEvent(keys))
}

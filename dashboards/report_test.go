package dashboards_test

import (
	"strconv"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"gatehouse/gate"
	"gatehouse/internal/verdicttest"
)

// painted holds if the first chart has pixels of this colour of the style sheet.
func painted(color string) string {
	return `all("canvas").slice(0, 1).some(canvas => {
		const want = getComputedStyle(canvas).getPropertyValue("--` + color + `");
		const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
		copy.drawImage(canvas, 0, 0);
		const pixels = new DataView(copy.getImageData(0, 0, canvas.width, canvas.height).data.buffer);
		for (let i = 0; i < pixels.byteLength; i += 4) if (pixels.getUint32(i) === parseInt(want.slice(1) + "ff", 16)) return true;
	})`
}

func TestReportInBrowser(t *testing.T) {
	browser := startBrowser(t)

	t.Run("charts", func(t *testing.T) {
		p := openReport(browser, t, verdicttest.Regression())
		p.expect(`text("h1") === "2 regressions in 7 series, worst: high" && all("figure").length === 7`)
		p.expect(painted("accent") + " && " + painted("bad"))
		p.expect(`text("figure output").startsWith("This run") && text("figure output").endsWith("5.17, 5.196, 5.237 ms")`)
		p.press(".plot", kb.ArrowLeft)
		p.expect(`text("figure output").startsWith("9400f1b · 2026-03-08 03:00 UTC · ")`)

		box, err := chromedp.Run(p.ctx, chromedp.Dimensions(chromedp.CSS(".u-over")))
		if err != nil {
			t.Fatal(err)
		}
		p.do(chromedp.MouseEvent("mouseMoved", box.Content[0]+5, box.Content[1]+50))
		p.expect(`text("figure output").includes("2026-03-01 00:00 UTC")`)
	})

	t.Run("filter and open", func(t *testing.T) {
		p := openReport(browser, t, verdicttest.Regression())
		p.press("[type=search]", "GPT cuda")
		p.expect(`all("tbody").length === 2 && text("#filters output") === "2 of 16 series"`)
		p.do(chromedp.Click(chromedp.CSS("label:has([value=unchanged])")))
		p.expect(`all("tbody").length === 1 && text("td.name") === "train/gpt-mini batch=8" && all("canvas").length === 0`)
		p.press("tbody:not([hidden]) button", kb.Enter)
		p.expect(`all("[aria-expanded=true]").length === 1 && ` + painted("accent"))
		p.press("[type=search]", "zzz")
		p.expect(`all("tbody").length === 0 && all("#no-match").length === 1`)
	})

	t.Run("sort", func(t *testing.T) {
		p := openReport(browser, t, verdicttest.Regression())
		p.press("th.name button", kb.Enter)
		p.expect(`all("td.name").slice(1, 4).map(e => e.textContent.split(", ")[1]).join() === "1 MiB,4 MiB,16 MiB"`)
		p.press("th.change button", kb.Enter+kb.Enter)
		p.expect(`text("td.name") === "ops/softmax" && text("[aria-sort=descending]") === "Change"`)
	})

	t.Run("narrow", func(t *testing.T) {
		p := openReport(browser, t, verdicttest.Regression())
		p.expect(`all("canvas").length > 0`)
		p.do(chromedp.EmulateViewport(360, 800))
		p.expect(`innerWidth === 360 && document.documentElement.scrollWidth <= 360 && all("canvas").length > 0`)
	})

	t.Run("hostile names", func(t *testing.T) {
		p := openReport(browser, t, verdicttest.Quoting(verdicttest.Hostile))
		p.press(".plot", kb.ArrowLeft)
		name := strconv.Quote("</script><script>window.pwned=1</script>")
		p.expect(`text("td.name").includes(` + name + `) && text("figure output").includes(` + name + `)`)
		p.expect(`!window.pwned && !document.querySelector("img, a") && document.scripts.length === 2`)
	})

	t.Run("malformed", func(t *testing.T) {
		p := openReport(browser, t, verdicttest.Malformed())
		p.press("[data-status=unstable] button", kb.Enter)
		p.expect(`all("tbody").length === 5 && all("canvas").length === all("figure").length`)
	})

	t.Run("no baseline", func(t *testing.T) {
		v := verdicttest.New(verdicttest.Finding("train", gate.New, 0))
		v.Baseline, v.Timeline = gate.Baseline{}, nil
		p := openReport(browser, t, v)
		p.press("td button", kb.Enter)
		p.expect(`text("h1").startsWith("No baseline yet") && ` + painted("text"))
	})

	t.Run("2000 series", func(t *testing.T) {
		p := openReport(browser, t, verdicttest.Large(2000, gate.Regressed))
		const few = ` && document.querySelectorAll("canvas").length < 20`
		p.expect(`all("figure").length === 2000 && all("tbody:first-of-type canvas").length === 1` + few)
		p.press("tbody:last-of-type .plot", kb.Home)
		p.expect(`all("tbody:last-of-type canvas").length === 1 && all("tbody:first-of-type canvas").length === 0` + few)
		p.press("[type=search]", "01234")
		p.expect(`all("tbody").length === 1 && all("canvas").length === 1`)
	})
}

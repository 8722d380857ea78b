package explorer_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"gatehouse/dashboards"
	"gatehouse/dashboards/internal/browsertest"
	"gatehouse/gate/gatetest"
	"gatehouse/warehouse/result"
)

// visitor adds the explorer's own gestures to a tab.
type visitor struct{ browsertest.Tab }

func explorerOf(path string) dashboards.Explorer {
	return dashboards.Explorer{Warehouse: path, Repository: "https://git.example/team/project/"}
}

func served(path string) http.Handler { return explorerOf(path).Handler() }

func serve(t testing.TB, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL + "/"
}

func visit(browser context.Context, t testing.TB, address string) visitor {
	v := visitor{browsertest.Open(browser, t, address)}
	v.settle()
	return v
}

func (v visitor) settle() { v.Expect(`all("main[aria-busy=false]").length === 1`) }

// act runs a script that leads to another view, and waits for that.
func (v visitor) act(script string) {
	v.Expect(`(() => { const before = location.hash; ` + script + `; if (location.hash !== before) all("main")[0].ariaBusy = "true"; return true })()`)
	v.settle()
}

func (v visitor) goTo(view string) { v.act("location.hash = " + strconv.Quote(view)) }

func (v visitor) follow(link string) {
	v.act(fmt.Sprintf(`all("a").findLast(a => a.textContent === %q).click()`, link))
}

func (v visitor) choose(name, value string) {
	v.act(fmt.Sprintf(`const list = all('[name=%q]')[0]; list.focus(); list.value = %q; list.dispatchEvent(new Event("change"))`, name, value))
}

// sees waits until the visible elements that match have exactly these texts, joined by "|".
func (v visitor) sees(selector, texts string) {
	v.Expect(fmt.Sprintf(`all(%q).map(e => e.textContent).join("|") === %q`, selector, texts))
}

// reads presses keys in the first chart, and expects its readout.
func (v visitor) reads(keys, readout string) {
	v.Expect(`all(".canvas")[0]?.querySelector("canvas")`)
	v.Press(".canvas", keys)
	v.Expect(fmt.Sprintf(`text("figure output") === %q`, readout))
}

const (
	titles      = "figcaption b"
	figures     = ".tiles b"
	runs        = "tbody .id"
	firstLegend = "main > .charts:nth-child(1 of .charts) > figure:first-child .legend li"
)

var everyPage = []string{"main", "runs", "communication", "training", "inference", "serving", "operators", "sweeps", "tradeoff", "tuning", "trends"}

func TestExplorerInBrowser(t *testing.T) {
	browser := browsertest.Start(t)
	path, dir := store(t, newPath(t), sample()...), t.TempDir()
	live := serve(t, served(path))
	if _, err := explorerOf(path).WriteSite(t.Context(), dir); err != nil {
		t.Fatal(err)
	}

	t.Run("served", func(t *testing.T) { clickThrough(visit(browser, t, live)) })
	t.Run("from a file", func(t *testing.T) { clickThrough(visit(browser, t, "file://"+dir+"/index.html")) })
	t.Run("under a path", func(t *testing.T) {
		pages := serve(t, http.StripPrefix("/team/repo/", http.FileServer(http.Dir(dir))))
		visit(browser, t, pages+"team/repo/#/communication?run=links-4").sees(".tiles li:first-child b", "300 GB/s")
	})
	t.Run("finding and comparing", func(t *testing.T) { findAndCompare(visit(browser, t, live+"#/runs")) })

	t.Run("true figures", func(t *testing.T) { checkFigures(browser, t) })
	t.Run("lists, foreign metrics and crowds", func(t *testing.T) { checkLayouts(browser, t) })
	t.Run("a chart's tools", func(t *testing.T) { useTools(browser, t) })
	t.Run("a long curve", func(t *testing.T) { readLongCurve(browser, t) })
	t.Run("new runs", func(t *testing.T) { awaitNewRuns(browser, t) })

	t.Run("promised addresses", func(t *testing.T) { openPromisedAddresses(t, visit(browser, t, live)) })

	t.Run("narrow", func(t *testing.T) {
		v := visit(browser, t, live)
		v.Do(chromedp.EmulateViewport(360, 800))
		for _, view := range append([]string{"run?run=links-1", "compare?run=links-1&run=links-4"}, everyPage...) {
			v.goTo("#/" + view)
			v.Expect(`document.documentElement.scrollWidth <= 360`)
		}
		v = visit(browser, t, serve(t, served(store(t, newPath(t), upgraded()...))))
		v.Do(chromedp.EmulateViewport(360, 800))
		v.Expect(`all("td").length > 0 && all("td").every(e => e.clientWidth > 300 && e.getBoundingClientRect().right <= 360)`)
	})

	t.Run("empty and astray", func(t *testing.T) {
		v := visit(browser, t, serve(t, served(newPath(t))))
		for _, view := range everyPage {
			v.goTo("#/" + view)
			v.Expect(`text(".empty code").startsWith("gatehouse ")`)
		}
		v.goTo("#/run?run=gone")
		v.sees(".empty p", "No run has the id “gone”. It may have been pruned.")
		v.goTo("#/constructor")
		v.sees(".empty p", "There is no page “constructor”.")
	})

	t.Run("imported", func(t *testing.T) {
		v := visit(browser, t, serve(t, served(store(t, newPath(t), allImported(t)...))))
		for name, page := range importedPages {
			v.goTo(fmt.Sprintf("#/%s?run=%s0", page, name))
			v.Expect(`all(".tiles b").length > 0 && all(".tiles b").every(e => /\d/.test(e.textContent)) && all(".tiles small").every(e => e.textContent) &&
				all(".bars").every(e => e.children.length > 2) && !/NaN|undefined/.test(text("main"))`)
		}
	})

	t.Run("when it got slower, and what changed", func(t *testing.T) {
		v := visit(browser, t, serve(t, served(store(t, newPath(t), upgraded()...))))
		v.sees("h1", "1 open regression on main")
		v.sees("[aria-label='Open regressions'] td", "+25% high5.12 → 6.4 µs|nccl/all_reduce, 1 KiB time|c0ffee5..c0ffee6nccl 2.27.5 → 2.28.3|2026-03-07|opensilent since 2026-03-10")
		v.follow("nccl/all_reduce, 1 KiB time")
		const answer = "Open regression: time +25% in 1 of 8 series (size 1 KiB), since 2026-03-07. Commits: c0ffee5..c0ffee6. Changed with it: nccl 2.27.5 → 2.28.3. Silent since 2026-03-10."
		v.sees(".answer", answer)
		v.follow("Runs")
		v.Press("[type=search]", "allreduce")
		v.follow("nccl/all_reduce")
		v.sees(".answer", answer)
		v.Expect(`all(".answer a")[0].href === "https://git.example/team/project/compare/c0ffee5...c0ffee6"`)
		v.follow("Communication")
		v.follow("Trend")
		v.sees("[aria-label=Steps] td", "2026-03-07 12:00|opensilent since 2026-03-10|+25% high5.12 → 6.4 µs|c0ffee5..c0ffee6Compare the two runs|nccl 2.27.5 → 2.28.3|size=1 KiB")
		v.sees(".legend li", "nccl/all_reduce")
		v.follow("size=1 KiB")
		v.sees(".legend li", "nccl/all_reduce|open step|level before the regression")
		v.follow("Compare the two runs")
		v.sees("[aria-label=Differences] tr:last-child td", "Environment|nccl|2.27.5|2.28.3")
		v.Expect(`all("[aria-label=Differences] a")[1].href === "https://git.example/team/project/commit/c0ffee6"`)
		v.goTo("#/trends?from=2026-03-08")
		v.Expect(`text("main").includes("None was found")`)
	})

	t.Run("packages", func(t *testing.T) {
		runs := []result.Run{links(1, 400, "2.27.5"), links(2, 400, "2.27.5"), links(3, 400, "2.27.5")}
		runs[1].Environment[result.PackagesKey], runs[2].Environment[result.PackagesKey] = "numpy==2.1 same==1", "new==3 numpy==2.2 same==1"
		v := visit(browser, t, serve(t, served(store(t, newPath(t), runs...)))+"#/run?run=links-2")
		v.sees(".panel details:not([open]) summary", "Python packages (2)")
		v.Expect(`!text("main").includes("numpy==")`)
		const rows = "[aria-label=Differences] td"
		v.goTo("#/compare?run=links-2&run=links-3")
		v.sees(rows, "Run|commit|c0ffee2|c0ffee3|Package|numpy|2.1|2.2|Package|new|not installed|3")
		v.goTo("#/compare?run=links-1&run=links-2")
		v.sees(rows, "Run|commit|c0ffee1|c0ffee2")
		v.goTo("#/compare?run=links-1&run=links-2&run=links-3")
		v.sees("[aria-label=Differences] tr:last-child td", "Package|new|not recorded|not installed|3")
	})

	t.Run("an accepted slowdown", func(t *testing.T) {
		path := store(t, newPath(t), upgraded()...)
		decide(t, path, accepting(30))
		v := visit(browser, t, serve(t, served(path)))
		v.sees("h1", "No open regression on main")
		v.sees("[aria-label='Accepted or fixed'] td:last-child", "acceptedby maintainer (<i>safer</i> protocol)")
		v.follow("nccl/all_reduce, 1 KiB time")
		v.sees(".answer b", "No open regression.|Accepted slowdown:")
		v.Expect(`text(".answer").endsWith("Accepted by maintainer (<i>safer</i> protocol).")`)
		v.sees(".legend li", "nccl/all_reduce|accepted step")
		v.sees("[aria-label=Decisions] td:is(:nth-child(2), :nth-child(3))", "maintainer|<i>safer</i> protocol")
	})

	t.Run("an open regression, then a smaller one that was fixed", func(t *testing.T) {
		var runs []result.Run
		for day := range 24 {
			runs = append(runs, runOn(day, fmt.Sprint("run-", day), "s", measured("old", nil, "time", []float64{100, 150, 165, 150}[day/6], "ms")))
		}
		path := store(t, newPath(t), runs...)
		decide(t, path, result.Decision{Kind: result.Exclude, Run: "run-2", Author: "oncall", Reason: "fan"})
		decide(t, path, result.Decision{Kind: result.Rename, Selector: result.Selector{Benchmark: "old"}, NewName: "solver"})
		v := visit(browser, t, serve(t, served(path))+"#/trends?benchmark=old")
		v.sees(".heading > *", "solver|formerly old")
		v.Expect(`text(".answer").startsWith("Open regression: time +50%, since 2026-03-07.") && all(".answer p").length === 1`)
		v.sees(".legend li", "solver|excluded|open step|fixed step|level before the regression")
		v.reads(kb.Home+kb.ArrowDown, "100 ms · 2026-03-03 12:00 UTC · excluded · main · c0ffee2 · by oncall (fan)")
		v.Press(".canvas", kb.Enter)
		v.sees(".answer", "This run is excluded from every baseline by oncall (fan).")
	})

	t.Run("unknown names", func(t *testing.T) {
		v := visit(browser, t, live)
		const trend = "#/trends?benchmark=nccl/all_reduce&"
		for address, what := range map[string]string{trend + "testbed=l4": "testbed “l4”", trend + "metric=loss": "metric “loss”", trend + "in.size=7": "size “7”",
			trend + "branch=gone": "branch “gone”", "#/communication?suite=link": "suite “link”", "#/sweeps?metric=heat": "metric “heat”"} {
			v.goTo(address)
			v.sees(".empty h2", "There is no "+what+" here")
		}
		v.goTo("#/trends?benchmark=nccl/al_reduce&metric=bus_bandwidth")
		v.sees(".empty h2", "There is no benchmark “nccl/al_reduce” here")
		v.follow("nccl/all_reduce")
		v.sees("h1", "nccl/all_reduce")
		v.choose("benchmark", "serving/llama")
		v.Expect(`text("h1") === "serving/llama" && location.hash === "#/trends?benchmark=serving%2Fllama"`)
	})

	t.Run("unlike cases", func(t *testing.T) {
		timed := func(benchmark string, params result.Params) result.Result {
			return measured(benchmark, params, "time", 1, "ms")
		}
		run := runOn(1, "unlike", "unlike", timed("kernel/sleep", result.Params{"size": "1"}), timed("kernel/sleep", result.Params{"size": "2"}),
			timed("train/gpt", result.Params{"type": "bf16", "fused": "yes"}), timed("train/gpt", result.Params{"type": "fp32"}))
		skipped := timed("train/gpt", result.Params{"type": "fp8"})
		skipped.Outcome, skipped.Value = result.Skipped, nil
		run.Results = append(run.Results, skipped)
		for _, blocks := range []string{"1", "2", "4"} {
			run.Results = append(run.Results, timed("kernel/copy", result.Params{"blocks": blocks}))
		}
		v := visit(browser, t, serve(t, served(store(t, newPath(t), run)))+"#/operators")
		v.sees("figure :is(b, li)", "Time against blocks|kernel/copy")
		v.follow("Training")
		v.sees(".bars dt", "type=bf16|type=fp32")
	})

	t.Run("hostile names", func(t *testing.T) {
		path, dir := store(t, newPath(t), hostile(1), hostile(2)), t.TempDir()
		if _, err := explorerOf(path).WriteSite(t.Context(), dir); err != nil {
			t.Fatal(err)
		}
		v := visit(browser, t, "file://"+dir+"/index.html#/runs")
		const harmless = `text("main").includes("<img src=x") && !window.pwned && !document.querySelector("img") && !all(".empty").length`
		v.act(`all("[type=checkbox]").forEach(box => box.click()); all(".primary")[0].click()`)
		v.Expect(harmless)
		v.act(`all(".name")[0].click()`)
		v.Expect(harmless)
		for _, page := range []string{"runs", "training", "sweeps", "tradeoff", "trends"} {
			v.goTo("#/" + page)
			v.Expect(harmless)
		}
	})
}

// openPromisedAddresses requires each setting to reach its control, and each run to be named.
func openPromisedAddresses(t *testing.T, v visitor) {
	list, err := os.ReadFile("testdata/addresses.txt")
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range strings.Split(strings.TrimSpace(string(list)), "\n")[1:] {
		address, err := url.Parse(line)
		if err != nil {
			t.Fatal(err)
		}
		v.goTo("#/" + line)
		v.Expect(fmt.Sprintf(`all("main")[0].dataset.page === %q && text("h1") !== "Not available"`, address.Path))
		for name, values := range address.Query() {
			if last := values[len(values)-1]; name == "run" {
				v.Expect(fmt.Sprintf(`all(".summary .id, .chips .id").some(e => e.textContent.endsWith(%q))`, last))
			} else {
				v.Expect(fmt.Sprintf(`all('[name=%q]')[0]?.value === %q`, name, last))
			}
		}
	}
}

// upgraded has only its smallest size slower from day 6, when NCCL changed. A pull request before that was as slow.
func upgraded() (runs []result.Run) {
	for day := 1; day <= 9; day++ {
		run := links(day, 1.6, map[bool]string{false: "2.27.5", true: "2.28.3"}[day >= 6])
		if day == 4 {
			run.Branch, run.Role = "upgrade", result.Candidate
		}
		if day == 4 || day >= 6 {
			run.Results[0] = measured("nccl/all_reduce", run.Results[0].Params, "time", 6.4, "us")
		}
		runs = append(runs, run)
	}
	return runs
}

func hostile(day int) result.Run {
	const text = gatetest.Hostile
	run := runOn(day, fmt.Sprint("../../", day, text), text)
	run.Branch, run.Testbed, run.Environment = text, text, map[string]string{text: fmt.Sprint(day, text), "__proto__": "x"}
	for i, extreme := range []float64{-1e300, 0, 1e-300} {
		params := result.Params{text: fmt.Sprint(i, text), "constructor": strconv.Itoa(i), "run": "x"}
		run.Results = append(run.Results, measured("train"+text, params, "loss", extreme, text), measured("train"+text, params, text, 1, text))
	}
	return run
}

func clickThrough(v visitor) {
	v.follow("Communication")
	v.sees(titles, "Bus bandwidth against message size|Time against message size|GPU memory during the run")
	v.sees(figures, "400 GB/s|7.37 µs|8 s|8 GiB")
	v.reads(kb.End+kb.ArrowLeft, "350 GB/s · 4 MiB · nccl/all_reduce")

	v.follow("Training")
	v.sees(titles, "Loss by step|Derived perplexity by step|Throughput by step|Throughput against ranks|Step time against ranks")
	v.reads(kb.Home+kb.ArrowDown, "6 · step 0 · ranks=4")

	v.follow("Inference")
	v.sees(titles, "Throughput against batch")
	v.follow("Serving")
	v.sees(titles, "TTFT p50 against concurrency|Latency p50 against concurrency|Latency p99 against concurrency|Output throughput against concurrency|"+
		"Latency p50 against output throughput|TTFT percentiles|Latency percentiles")
	v.reads(kb.Home+kb.ArrowRight+kb.ArrowRight, "320 ms · 16 requests · serving/llama")

	v.follow("Operators")
	v.sees(titles, "Time against size|Throughput against size|Bandwidth against size")
	v.reads(kb.Home, "2 ms · tiny · torch/matmul")

	v.follow("Sweeps")
	v.sees("tbody td", "p2p=off|560 tokens/s|1,120 tokens/s|out of memory|p2p=on|800 tokens/s|1,600 tokens/s|3,200 tokens/s")
	v.reads(kb.End, "out of memory · batch 32 · p2p=off")
	v.choose("x", "p2p")
	v.sees(".legend li", "batch=8|batch=16|batch=32|out of memory")
	v.Expect(`document.activeElement.name === "x"`)
	v.follow("Trade-off")
	v.choose("suite", "compression")
	v.sees("tbody td:nth-child(-n+2)", "original|◆ yes|pruned||quantized|◆ yes")
	v.follow("Tuner’s trials")
	v.sees(figures, "8 ms|3")
	v.reads(kb.Home, "9 ms · trial 1 · screen · tile=16")

	v.follow("Trends")
	v.choose("benchmark", "nccl/all_reduce")
	v.choose("metric", "bus_bandwidth")
	v.choose("in.size", "16777216")
	v.Expect(`/^nccl.all_reduce;400 GB.s;400 GB.s;[\d.]+%;5%;[\d.]+%;–;3$/.test(all("tbody td").map(e => e.textContent).join(";"))`)
	v.choose("branch", "*")
	v.Do(chromedp.Reload())
	v.reads(kb.End, "300 GB/s · 2026-03-05 12:00 UTC · nccl/all_reduce · upgrade · c0ffee4")
	v.Press(".canvas", kb.Enter)
	v.sees("h1, .summary", "nccl/all_reduce · links|8x H100 · upgrade · c0ffee4 · 2026-03-05 12:00 UTC · links-4")
	v.sees("main > .charts "+titles, "Bus bandwidth against message size|Time against message size|GPU memory during the run")
	v.sees("h2", "Samples and curves|Statistics|Configuration|Telemetry")
	v.Expect(`text("main").includes("nccl2.28.3") && text("[aria-label=Telemetry] tbody").endsWith("1 GiB4.5 GiB8 GiB")`)
}

func findAndCompare(v visitor) {
	const allLinks, allLevels = "links-4|links-3|links-2|links-1", "load-9|load-8|load-7"
	for query, want := range map[string]string{
		"q=allreduce": allLinks, "q=service": allLevels, "kind=serving": allLevels, "q=ALL+Reduce+upgrade": "links-4", "q=alreduce": allLinks, "q=serivce": allLevels, "q=nks-2": "links-2",
		"q=zzzz": "", "framework=vLLM": allLevels, "model=gpt-mini": "train-6|train-5", "devices=8": allLinks, "branch=upgrade": "links-4", "testbed=other": "",
		"from=2026-03-03&to=2026-03-04": "links-3|links-2", "kind=training&sort=Time+(UTC)": "train-5|train-6",
	} {
		v.goTo("#/runs?" + query)
		v.sees(runs, want)
	}

	v.goTo("#/runs")
	v.Press("[type=search]", "allreduce")
	v.Press("[aria-label='Choose links-3']", " ")
	v.Press("[aria-label='Choose links-4']", " ")
	v.Expect(`location.hash === "#/runs?q=allreduce&run=links-3&run=links-4"`)
	v.Press(".primary", kb.Enter)
	v.sees("[aria-label=Differences] td:nth-child(2)", "commit|branch|role|nccl")
	v.sees(firstLegend, "main|upgrade")
	v.sees("[aria-label='Every result'] tr:last-child td", "size=16 MiB|bus bandwidth|400 GB/s|300 GB/s|−25% worse")
	v.act(`history.back()`)
	v.Expect(`all("[type=checkbox]:checked").length === 2 && all("[type=search]")[0]?.value === "allreduce"`)

	v.goTo("#/compare?run=train-5&run=train-6")
	v.sees("[aria-label=Differences] tr:last-child td", "Setting|learning_rate|0.1|0.2")
	v.sees(firstLegend, "2026-03-06 · ranks=2|2026-03-06 · ranks=4|2026-03-07 · ranks=2|2026-03-07 · ranks=4")
}

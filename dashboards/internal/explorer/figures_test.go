package explorer_test

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"gatehouse/warehouse/formats"
	"gatehouse/warehouse/result"
)

// ingested is the run that a small file makes.
func ingested(t *testing.T, day int, id, file, content string) result.Run {
	runs, err := formats.Read(file, strings.NewReader(content))
	if err != nil || len(runs) != 1 {
		t.Fatalf("%s: %d runs, %v", file, len(runs), err)
	}
	run := runOn(day, id, runs[0].Suite, runs[0].Results...)
	run.Devices, run.Environment = runs[0].Devices, map[string]string{result.FileKey: "logs/" + file}
	return run
}

const divergingLog = `[titan] Building 2-D device mesh with ['dp_shard', 'tp'], [4, 2]
[titan] CUDA capacity: AMD Instinct MI300X with 191.98GiB memory
[titan] Building llama3 8B with args
[titan] step: 1  loss: 12.2  memory: 10.00GiB(5.00%)  tps: 1,000  tflops: 10.00  mfu: 1.00%
[titan] step: 2  loss: 21.1  memory: 12.00GiB(6.00%)  tps: 3,000  tflops: 30.00  mfu: 3.00%
[titan] step: 3  loss: 23.6  memory: 12.00GiB(6.00%)  tps: 3,000  tflops: 30.00  mfu: 3.00%
[titan] Training completed
`

// trainerState has an evaluation that is faster than the training, and takes far longer than a step.
const trainerState = `{"global_step": 20, "max_steps": 20, "log_history": [{"loss": 1.5, "step": 10}, {"loss": 0.5, "step": 20},
	{"eval_loss": 0.1, "eval_runtime": 40, "eval_samples_per_second": 9, "eval_steps_per_second": 1, "step": 20},
	{"train_loss": 1, "train_runtime": 160, "train_samples_per_second": 4, "train_steps_per_second": 0.125, "step": 20}]}`

// collectives takes a microsecond for each byte in the first, two in the second, and so on.
func collectives(day int, testbed string, sizes []int, names ...string) result.Run {
	run := runOn(day, testbed, "nccl-tests")
	run.Testbed = testbed
	for i, name := range names {
		for _, size := range sizes {
			params := result.Params{"size": strconv.Itoa(size)}
			run.Results = append(run.Results, measured("nccl/"+name, params, "time", float64((i+1)*max(size, 1)), "us"),
				measured("nccl/"+name, params, "bus_bandwidth", float64(day*size*(i+1)), "MB/s"))
		}
	}
	return run
}

// wideGrid has more lines than a chart has room for, and its fastest cell is in the mode with the fewest.
func wideGrid(day int) result.Run {
	run := runOn(day, "wide", "wide")
	for mode, cards := range map[string]int{"tp": 6, "ddp": 5} {
		for card := range cards {
			for _, ranks := range []int{1, 2} {
				params := result.Params{"mode": mode, "gpu": fmt.Sprint("g", card), "ranks": strconv.Itoa(ranks)}
				run.Results = append(run.Results, measured("train/grid", params, "throughput", float64((card+1)*ranks*map[string]int{"tp": 10, "ddp": 100}[mode]), "tokens/s"))
			}
		}
	}
	return run
}

// constrained is a search whose fastest trial used too much memory.
func constrained(day int) []result.Run {
	runs := search(day)
	for i := range runs {
		runs[i].Environment["tune:constraints"] = "peak_memory <= 1GiB"
	}
	runs[0].Environment["tune:value"], runs[0].Environment["tune:rejected"] = "0.002", "peak_memory is 2 GiB, against peak_memory <= 1GiB"
	return runs
}

func misleading(t *testing.T) []result.Run {
	runs := []result.Run{
		collectives(1, "H100", []int{100, 300}, "all_reduce", "alltoall"), collectives(2, "A100", []int{0, 8, 64, 512}, "all_gather"), collectives(3, "GH200", []int{100, 300}, "all_reduce"),
		ingested(t, 4, "titan", "titan.txt", divergingLog), ingested(t, 5, "trainer", "state-whisper.json", trainerState),
		ingested(t, 6, "latency", "latency.json", `{"avg_latency": 7, "latencies": [6, 6.5, 8.5]}`),
		ingested(t, 7, "throughput", "throughput.json", `{"elapsed_time": 2, "num_requests": 10, "total_num_tokens": 1000, "tokens_per_second": 500}`),
		wideGrid(8),
	}
	for i, rate := range []string{"1", "4", "16", `"inf"`} {
		run := ingested(t, 9+i, fmt.Sprint("rate-", i), "serve.json",
			fmt.Sprintf(`{"backend": "vllm", "model_id": "m", "request_rate": %s, "output_throughput": %d, "median_ttft_ms": %d}`, rate, 100*(i+1), 10*(i+1)))
		run.Suite = "nightly"
		runs = append(runs, run)
	}
	return slices.Concat(runs, constrained(13))
}

// tilesAre expects each tile's name, figure, case and statistic.
func (v visitor) tilesAre(tiles ...string) { v.sees(".tiles li > *", strings.Join(tiles, "|")) }

// downloads expects the first chart's data, which is all that it draws.
func (v visitor) downloads(rows ...string) {
	v.Expect(`(() => {
		window.saved = undefined;
		URL.createObjectURL = file => { file.text().then(content => window.saved = content); return "data:," };
		HTMLAnchorElement.prototype.click = function () { if (!this.download) HTMLElement.prototype.click.call(this) };
		return all(".tools button").find(e => e.textContent === "CSV").click() ?? true })()`)
	v.Expect(fmt.Sprintf(`window.saved === %q`, strings.Join(rows, "\r\n")+"\r\n"))
}

func checkFigures(browser context.Context, t *testing.T) {
	v := visit(browser, t, serve(t, served(store(t, newPath(t), misleading(t)...))))
	checkTiles(v)
	checkOverlays(v)
	for query, want := range map[string]string{"q=whisper": "trainer", "q=MI300X": "titan", "q=titan.txt": "titan", "devices=8": "titan", "q=rate%3Dinf": "rate-3"} {
		v.goTo("#/runs?" + query)
		v.sees(runs, want)
	}
	v.goTo("#/runs?q=trial-1")
	v.sees(".name", "kernel · tiles · trial 1")
	v.goTo("#/runs?kind=serving")
	v.sees(".name", "m · nightly · rate inf|m · nightly · rate 16|m · nightly · rate 4|m · nightly · rate 1")
}

func checkTiles(v visitor) {
	v.goTo("#/training?run=titan")
	v.sees(".tiles li:nth-child(n+2) > *", "Final loss|23.6|training/llama3-8B|at step 3|Reserved memory|12 GiB|training/llama3-8B|the most at any step")
	v.goTo("#/training?run=trainer")
	v.tilesAre("Sample throughput|4 samples/s|training/huggingface|as reported", "Step time|8 s|training/huggingface|mean, from 0.125 steps/s", "Final loss|0.5|training/huggingface|at step 20")
	v.sees(titles, "Loss by step")

	v.goTo("#/inference?suite=vllm")
	v.tilesAre("Latency mean|7 s|inference/vllm · test=latency|mean of 3", "Total throughput|500 tokens/s|inference/vllm · requests=10 · test=throughput · tokens="+result.Roughly(100)+"|as reported")
	v.sees(titles, "")

	v.goTo("#/training?suite=wide")
	v.sees(".slice", "Showing 12 of 22 cases: mode=tp. ")
	v.tilesAre("Highest throughput|120 tokens/s|train/grid · gpu=g5 · mode=tp · ranks=2|as reported|Highest of all 22 cases: 1,000 tokens/s")
	v.follow("Highest of all 22 cases: 1,000 tokens/s")
	v.tilesAre("Highest throughput|1,000 tokens/s|train/grid · gpu=g4 · mode=ddp · ranks=2|as reported")

	v.goTo("#/communication?run=H100")
	v.tilesAre("Highest bus bandwidth|300 MB/s|nccl/all_reduce · size=300 B|as reported", "Highest bus bandwidth|600 MB/s|nccl/alltoall · size=300 B|as reported",
		"Average latency|200 µs|nccl/all_reduce|mean time of 2 cases, size 100 B to 300 B", "Average latency|400 µs|nccl/alltoall|mean time of 2 cases, size 100 B to 300 B")
	v.goTo("#/communication?run=A100")
	v.sees("figure:first-child .tools [aria-pressed=true]", "Log x")
	v.reads(kb.Home, "0 B/s · 0 B · nccl/all_gather")

	v.goTo("#/serving")
	v.tilesAre("Lowest TTFT p50|10 ms|serving/m · rate=1|as reported", "Highest output throughput|400 tokens/s|serving/m · rate=inf|as reported")
	v.downloads("series,rate (requests/s),TTFT p50 (s),note", "serving/m,1,0.01,", "serving/m,4,0.02,", "serving/m,16,0.03,", "serving/m,inf,0.04,")

	v.goTo("#/tuning")
	v.tilesAre("Best time|8 ms|tile=32|as measured in the final · with peak_memory <= 1GiB", "Trials|3|of 2 cells|1 rejected")
	v.sees("tbody tr:first-child td", "1|screen|tile=16|2 ms|peak_memory is 2 GiB, against peak_memory <= 1GiB|trial-1")
	v.sees(".legend li", "rejected: outside peak_memory <= 1GiB|screen|final|the best, as the final measured it")
}

func checkOverlays(v visitor) {
	v.goTo("#/compare?run=GH200&run=A100&run=H100")
	v.sees(".slice .caution", "“nccl/all_gather · A100” has no benchmark nccl/all_reduce, so its nccl/all_gather is shown.")
	v.downloads("series,size (B),time (s),note", "nccl-tests · H100 · nccl/all_reduce,100,0.0001,", "nccl-tests · H100 · nccl/all_reduce,300,0.0003,",
		"nccl/all_gather · A100,0,0.000001,", "nccl/all_gather · A100,8,0.000008,", "nccl/all_gather · A100,64,0.000064,", "nccl/all_gather · A100,512,0.000512,",
		"nccl/all_reduce · GH200,100,0.0001,", "nccl/all_reduce · GH200,300,0.0003,")

	const bandwidth = "[aria-label='Every result'] tbody tr:nth-child(2) td:nth-child(n+2)"
	v.goTo("#/compare?run=GH200&run=H100")
	v.sees(bandwidth, "bus bandwidth|100 MB/s|300 MB/s|+200% better")
	v.follow("Swap")
	v.sees(bandwidth, "bus bandwidth|300 MB/s|100 MB/s|−66.7% worse")

	const titan, trainer = "llama3-8B · torchtitan · titan.txt", "training/huggingface · state-whisper.json · phase=train"
	v.goTo("#/compare?run=trainer&run=titan")
	v.downloads("series,step,loss,note", titan+",1,12.2,", titan+",2,21.1,", titan+",3,23.6,", trainer+",10,1.5,", trainer+",20,0.5,")

	v.goTo("#/compare?run=trainer&run=titan&run=rate-0")
	v.sees(firstLegend, "llama3-8B · torchtitan · titan.txt|training/huggingface · state-whisper.json")
	v.Expect(`text(".slice").includes("phase=train") && !text(".slice .caution")`)

	v.goTo("#/compare?run=H100&run=rate-0&run=GH200")
	v.sees("p.caution", "“m · nightly · rate 1 · serve.json · 8x H100” shares no metric with the other runs. The table below has its results.")
	v.sees("figure:first-child .missing", "Not shown: m · nightly · rate 1 · serve.json · 8x H100 (no time).")
	v.goTo("#/communication?run=H100&run=titan")
	v.sees(".chips .caution", "has no results of this kind")
}

func useTools(browser context.Context, t *testing.T) {
	run := runOn(1, "noisy", "s")
	for _, name := range []string{`=train("a")`, "train/b"} {
		loss := measured(name, nil, "loss", 1, "")
		loss.Curve.Axis = "step"
		for step := range 41 {
			loss.Curve.X, loss.Curve.Y = append(loss.Curve.X, float64(step)), append(loss.Curve.Y, float64(1+3*(step%2)))
		}
		run.Results = append(run.Results, loss)
	}
	v := visit(browser, t, serve(t, served(store(t, newPath(t), run)))+"#/training")
	press := func(button string) {
		v.Expect(fmt.Sprintf(`all("figure button").find(e => e.textContent === %q).click() ?? true`, button))
	}
	press(`=train("a")`)
	v.reads(kb.End+kb.ArrowDown, "1 · step 40 · train/b")
	press("train/b")
	v.reads(kb.End, "")
	press(`=train("a")`)

	// From a little before step 10 to a little after step 12, on an axis with a margin of 3%.
	box, err := chromedp.Run(v.Ctx, chromedp.Evaluate[struct{ X, Y, Width float64 }](`document.querySelector(".u-over").getBoundingClientRect().toJSON()`))
	if err != nil {
		t.Fatal(err)
	}
	at := func(step float64) float64 { return box.X + box.Width*(step+1.2)/42.4 }
	v.Do(chromedp.MouseEvent("mousePressed", at(9.5), box.Y+20, chromedp.ButtonLeft), chromedp.MouseEvent("mouseMoved", at(12.5), box.Y+20, chromedp.ButtonLeft),
		chromedp.MouseEvent("mouseReleased", at(12.5), box.Y+20, chromedp.ButtonLeft))
	v.reads(kb.End, `1 · step 12 · =train("a")`)
	v.downloads("series,step,loss,note", `"'=train(""a"")",10,1,`, `"'=train(""a"")",11,4,`, `"'=train(""a"")",12,1,`)
	press("Reset zoom")
	v.reads(kb.Home+"+"+kb.End, `1 · step 20 · =train("a")`)
	v.reads(kb.Escape+kb.End, `1 · step 40 · =train("a")`)

	v.Expect(`(slider => { slider.value = "0.5"; return slider.dispatchEvent(new Event("input")) })(all(".tools input")[0])`)
	v.reads(kb.Home+kb.ArrowRight, `3 · step 1 · =train("a") · smoothed from 4`)

	// Step 10 is a quarter of the way along, and on a logarithmic axis more than half.
	press("Log x")
	v.reads(kb.Home+strings.Repeat(kb.ArrowRight, 10), `2 · step 10 · =train("a") · smoothed from 1`)
	v.Expect(`parseFloat(all(".ring")[0].style.translate) > all(".u-over")[0].clientWidth / 2`)

	// Whoever opens the address sees the same chart.
	v.Expect(`all(".tools input")[0].dispatchEvent(new Event("change"))`)
	v.Press(".canvas", kb.Home+"+")
	v.Expect(`location.hash === "#/training?hide.loss-by-step=train%2Fb&x.loss-by-step=log&smooth.loss-by-step=0.5&zoom.loss-by-step=0_20"`)
	v.Do(chromedp.Reload())
	v.reads(kb.End+kb.ArrowDown, `2 · step 20 · =train("a") · smoothed from 1`)
	v.sees("figure:first-child :is(.legend [aria-pressed=false], .tools [aria-pressed=true], .tools button:first-child)", "train/b|Reset zoom|Log x")
	v.goTo("#/training?zoom.loss-by-step=90_99&smooth.loss-by-step=7&x.loss-by-step=time")
	v.reads(kb.End, `1 · step 40 · =train("a")`)
}

// readLongCurve has a curve of 50,000 steps that never repeats a value, with a spike at one of them.
func readLongCurve(browser context.Context, t *testing.T) {
	loss := measured("train/long", nil, "loss", 1, "")
	for step := range 50_000 {
		loss.Curve.X, loss.Curve.Y = append(loss.Curve.X, float64(step)), append(loss.Curve.Y, 1+float64(step)/1e9)
	}
	loss.Curve.Y[12_345] = 9
	path, dir := store(t, newPath(t), runOn(1, "long", "s", loss)), t.TempDir()
	if _, err := explorerOf(path).WriteSite(t.Context(), dir); err != nil {
		t.Fatal(err)
	}
	rows := []string{"series,step,loss,note"}
	for step, y := range loss.Curve.Y {
		rows = append(rows, fmt.Sprintf("train/long,%d,%.12g,", step, y))
	}
	for _, address := range []string{serve(t, served(path)), "file://" + dir + "/index.html"} {
		v := visit(browser, t, address+"#/training")
		v.reads(kb.End, "1 · step 49,999 · train/long")
		v.Expect(`(frame => { for (let i = 0; i < 2500 && !text("figure output").startsWith("9"); i++) frame.dispatchEvent(new KeyboardEvent("keydown", {key: "ArrowLeft"})); return true })(all(".canvas")[0])`)
		v.sees("figure output", "9 · step 12,345 · train/long")
		v.downloads(rows...)
		v.goTo("#/training?zoom.loss-by-step=12000_13000")
		v.reads(kb.Home+kb.ArrowRight, "1 · step 12,001 · train/long")
	}
}

func awaitNewRuns(browser context.Context, t *testing.T) {
	path := store(t, newPath(t), links(1, 400, ""))
	v := visit(browser, t, serve(t, served(path))+"#/runs")
	v.Press("[type=search]", "all")
	store(t, path, links(2, 300, ""))
	v.sees(runs, "links-2|links-1")
	v.Do(chromedp.KeyEvent("reduce"))
	v.Expect(`location.hash === "#/runs?q=allreduce"`)

	v.goTo("#/communication")
	v.reads("+"+kb.Home, "113 GB/s · 16 KiB · nccl/all_reduce")
	withPackages := links(3, 200, "")
	withPackages.Environment[result.PackagesKey] = "numpy==2.1"
	store(t, path, withPackages)
	v.sees(".news, .tiles li:first-child b", "200 GB/s")
	v.reads(kb.Home, "75 GB/s · 16 KiB · nccl/all_reduce")

	v.Expect(`all("details")[0].open = true`)
	store(t, path, links(4, 100, ""))
	v.sees(".news, .tiles li:first-child b", "200 GB/s|Show the new results")
	v.Press(".news", kb.Enter)
	v.sees(".news, .tiles li:first-child b", "100 GB/s")
}

package explorer_test

import (
	"context"
	"fmt"
	"strconv"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"gatehouse/warehouse/result"
)

// nightly has 70 benchmarks, of which the nth takes n+1 ms. On the second day one is 50% slower, one is 20% faster, and one is new.
func nightly(day int) result.Run {
	run := runOn(day, fmt.Sprint("night-", day), "imported")
	for i := range 70 {
		factor := map[[2]int]float64{{2, 1}: 0.5, {2, 9}: -0.2}[[2]int{day, i}]
		run.Results = append(run.Results, measured(fmt.Sprint("parse", i), nil, "time", float64(i+1)*(1+factor), "ms"))
	}
	if day == 2 {
		run.Results = append(run.Results, measured("added", nil, "time", 1, "s"))
	}
	return run
}

// zoo has 50 models, each at an image size of its own choice.
func zoo() result.Run {
	run := runOn(3, "zoo", "imported")
	for i := range 50 {
		params := result.Params{"model": fmt.Sprint("net", i), "image_size": strconv.Itoa(224 + 32*(i%3))}
		run.Results = append(run.Results, measured("infer", params, "throughput", float64(i+1), "images/s"), measured("infer", params, "latency", float64(1+i*7%50), "ms"))
	}
	return run
}

// foreign names its metrics as no page expects.
func foreign() []result.Run {
	launch := runOn(4, "launch", "launch")
	for rank := range 3 {
		launch.Results = append(launch.Results, measured("kernel-launch", result.Params{"rank": strconv.Itoa(rank)}, "event_time", float64(7-rank), "us"))
	}
	board := runOn(5, "board", "board")
	for i, metric := range []string{"Accuracy/train", "Loss/train", "mean_step_time", "step_time"} {
		r := measured("training/board", nil, metric, 1, "")
		r.Curve = result.Curve{Axis: "step", X: []float64{1, 2}, Y: []float64{9, float64(min(i, 2))}}
		board.Results = append(board.Results, r)
	}
	return []result.Run{launch, board}
}

// crowd has 20 lines.
func crowd(day int) result.Run {
	var names []string
	for i := range 20 {
		names = append(names, fmt.Sprint("all_reduce_", i))
	}
	run := collectives(day, fmt.Sprint("rack-", day), []int{100, 200, 400}, names...)
	run.Results[0].Value, run.Results[0].Outcome, run.Results[0].Message = nil, result.Failed, "the link went down"
	return run
}

func checkLayouts(browser context.Context, t *testing.T) {
	rates := runOn(8, "rates", "serve")
	for _, rate := range []string{"1", "2"} {
		rates.Results = append(rates.Results, measured("serving/llama", result.Params{"rate": rate}, "ttft_p50", 5, "ms"))
	}
	streams := runOn(9, "streams", "serve", measured("serving/llama", result.Params{"concurrency": "4"}, "ttft_p50", 80, "ms"))
	v := visit(browser, t, serve(t, served(store(t, newPath(t), append(foreign(), nightly(1), nightly(2), zoo(), crowd(6), crowd(7), rates, streams)...))))
	const firstBars = "figure:first-child .bars > :nth-child(-n+4)"

	v.goTo("#/run?run=night-1")
	v.sees("figcaption", "Timethe largest 40 of 70 cases · lower is better")
	v.sees(firstBars, "parse69|70 ms|parse68|69 ms")
	rows := []string{"series,Time (s),note"}
	for i := 69; i >= 0; i-- {
		rows = append(rows, fmt.Sprintf("parse%d,%g,", i, float64(i+1)/1000))
	}
	v.downloads(rows...)

	v.goTo("#/compare?run=night-1&run=night-2")
	v.sees(firstBars, "parse1 · time|+50% worse|parse9 · time|−20% better|parse69 · 2026-03-02|70 ms|parse69 · 2026-03-03|70 ms")

	v.goTo("#/run?run=zoo")
	v.sees(figures, "1 ms|50 images/s")
	v.sees(firstBars, "image_size=256 · model=net49|50 images/s|image_size=224 · model=net48|49 images/s")
	v.sees(".slice, .actions a", "Inference|Sweeps")
	v.goTo("#/tradeoff?run=zoo")
	v.Expect(`all("tbody tr").length === 50`)

	v.goTo("#/run?run=launch")
	v.tilesAre("Lowest event time|5 µs|kernel-launch · rank=2|as reported")
	v.reads(kb.Home, "7 µs · rank 0 · kernel-launch")
	v.goTo("#/run?run=board")
	v.sees(titles, "Loss/train by step|Accuracy/train by step|Step time by step")
	v.tilesAre("Final loss/train|1|training/board|at step 2")

	v.goTo("#/run?run=rack-6&q=allreduce19+400B+time")
	v.sees(".answer", "nccl/all_reduce_0 · size=100 B failed: the link went down")
	v.sees("[aria-label=Statistics] td.number", "8 ms")

	v.goTo("#/compare?run=rack-6&run=rack-7&in.benchmark=*")
	v.Expect(fmt.Sprintf(`["rack-6", "rack-7"].every(run => all(%q).filter(e => e.textContent.startsWith(run)).length === 8)`, firstLegend))
	v.goTo("#/compare?run=rates&run=streams")
	v.sees("figure:first-child .bars dd", "80 ms|5 ms|5 ms")

	v.goTo("#/trends?benchmark=infer")
	v.sees(".answer", "It has been measured on main only once.")
}

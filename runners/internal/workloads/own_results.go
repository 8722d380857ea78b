package workloads

import (
	"fmt"
	"slices"

	"gatehouse/internal/display"
	"gatehouse/internal/stats"
	"gatehouse/native/bench"
	"gatehouse/runners/internal/python"
	"gatehouse/warehouse/result"
)

const (
	// shortStartUp is how many seconds imports alone can take on a busy runner.
	shortStartUp = 5
	leakSteps    = 100_000
)

// ownMetrics are what the worker reports of a team's own steps. ownResults says which are judged.
func ownMetrics(device string) []python.Metric {
	optional := func(name, unit string, better result.Direction) python.Metric {
		return python.Metric{Name: name, Unit: unit, Better: better, Optional: true}
	}
	return slices.Concat([]python.Metric{
		{Name: "step_time", Unit: "s", Better: result.Lower},
		optional("throughput", "", result.Higher),
		optional("data_time", "s", result.Lower),
		// Nothing says that its seeds are fixed, so its value has no direction. The gate goes by its curve.
		optional(result.LossMetric, "", ""),
		optional(result.StartUpMetric, "s", result.Lower),
	}, memoryMetrics(device), []python.Metric{
		optional("resident_memory", "B", result.Lower),
		optional("host_growth", "B", result.Lower),
		optional("device_growth", "B", result.Lower),
	})
}

// ownResults concludes a case that worked. A figure that is too small to matter restates another, and is only shown.
func ownResults(results []result.Result, schedule bench.Schedule) []result.Result {
	by := map[string]*result.Result{}
	for i := range results {
		by[results[i].Metric] = &results[i]
	}
	steps, judged := by["step_time"], by["step_time"]
	pace := stats.Pace(steps.Samples)
	steps.Value = &pace.Mean
	if rate := by["throughput"]; rate != nil && pace.Mean > 0 {
		items := make([]float64, len(rate.Samples))
		for i := range items {
			items[i] = rate.Samples[i] * steps.Samples[i]
		}
		rate.Value, rate.Message, steps.Message = new(pace.Rate(items)), steps.Message, ""
		judged, steps.Restates = rate, rate.Metric
	}
	judged.Message = describePace(judged.Message, steps.Samples, pace, schedule)
	if waits := by["data_time"]; waits != nil {
		// It is next to nothing while workers keep up, and counts only as far as it shows in the step.
		waited := 0.0
		for i, seconds := range pace.Counted {
			waited += min(waits.Samples[i], seconds)
		}
		waits.Value, waits.Restates = new(waited/float64(len(pace.Counted))), judged.Metric
	}
	if loss := by[result.LossMetric]; loss != nil {
		loss.Restates = judged.Metric
	}
	if start := by[result.StartUpMetric]; start != nil && start.Samples[0] < shortStartUp {
		start.Restates = judged.Metric
	}
	project(by["host_growth"], by["resident_memory"], result.HostLeakMetric)
	project(by["device_growth"], by["peak_memory"], result.DeviceLeakMetric)
	return slices.DeleteFunc(results, func(r result.Result) bool { return r.Metric == "resident_memory" })
}

// describePace says how rare work could be and still show, and what was found to recur.
func describePace(caveat string, seconds []float64, pace stats.Paced, schedule bench.Schedule) string {
	words := "The timing leaves out slow steps that do not recur within " + display.Count(schedule.LongestPeriod(seconds), "step", "steps")
	if pace.Period > 0 {
		words += fmt.Sprintf("; every %d steps, one takes up to %s", pace.Period, display.Value(slices.Max(pace.Counted), "s"))
	}
	if caveat != "" {
		words += "; " + caveat
	}
	return words
}

// project turns the bytes that a step adds into the memory that they come to.
func project(growth, peak *result.Result, metric string) {
	if growth == nil {
		return
	}
	perStep := growth.Samples[0]
	growth.Metric, growth.Samples = metric, []float64{peak.Samples[0] + perStep*leakSteps}
	if perStep == 0 {
		growth.Restates = "peak_memory"
		return
	}
	growth.Message = fmt.Sprintf("Memory grows by %s with each step, which comes to %s over %s steps; "+
		"if that is a cache that is still filling, raise warmup",
		display.Value(perStep, "B"), display.Value(perStep*leakSteps, "B"), display.Number(leakSteps))
}

// needsAllSteps reports whether a series is about the course of a run, and not its pace.
func needsAllSteps(s result.Series) bool {
	return slices.Contains([]string{result.LossMetric, result.HostLeakMetric, result.DeviceLeakMetric, result.SuiteMetric}, s.Metric)
}

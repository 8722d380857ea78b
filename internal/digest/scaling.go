package digest

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/stat"

	"gatehouse/warehouse/result"
)

// nearBest is the share of the highest throughput from which a smaller batch is
// preferred. Along a plateau, noise would otherwise choose.
const nearBest = 0.95

// sweep is a model's cases along one axis.
type sweep struct {
	group
	axis   string
	fitted []figures // those that ran, in rising order
}

func timeMetric(f figures) string {
	if f.params["phase"] == "training" {
		return "step_time"
	}
	return "forward_latency"
}

// place is where a case lies on an axis. Sizes go by their parameters.
func place(f figures, axis string) float64 {
	if axis == "size" {
		return f.value("parameters")
	}
	number, _ := strconv.Atoi(f.params[axis])
	return float64(number)
}

func sweepsOf(cases []figures) (sweeps []sweep) {
	for _, axis := range []string{"batch", "length", "image_size", "size"} {
		along := slices.DeleteFunc(slices.Clone(cases), func(f figures) bool { return f.params[axis] == "" || f.metrics[timeMetric(f)].Metric == "" })
		for _, g := range groupsOf(along, axis) {
			slices.SortStableFunc(g.cases, func(a, b figures) int { return cmp.Compare(place(a, axis), place(b, axis)) })
			fitted := slices.DeleteFunc(slices.Clone(g.cases), func(f figures) bool {
				return min(place(f, axis), f.value(timeMetric(f)), f.value("peak_memory")) <= 0
			})
			if len(g.cases) > 1 && len(fitted) > 0 {
				sweeps = append(sweeps, sweep{g, axis, fitted})
			}
		}
	}
	return sweeps
}

func (s sweep) ends() (first, last figures) { return s.fitted[0], s.fitted[len(s.fitted)-1] }

func (s sweep) hasSlope() bool {
	first, last := s.ends()
	return place(first, s.axis) < place(last, s.axis)
}

// exponent is k, where the metric grows as the axis to the power k.
func (s sweep) exponent(metric string) float64 {
	var xs, ys []float64
	for _, f := range s.fitted {
		xs, ys = append(xs, math.Log(place(f, s.axis))), append(ys, math.Log(f.value(metric)))
	}
	_, slope := stat.LinearRegression(xs, ys, nil, false)
	return slope
}

func (s sweep) best() figures {
	top := slices.MaxFunc(s.fitted, func(a, b figures) int { return cmp.Compare(a.value("throughput"), b.value("throughput")) })
	return s.fitted[slices.IndexFunc(s.fitted, func(f figures) bool { return f.value("throughput") >= nearBest*top.value("throughput") })]
}

// Scaling returns what the sweeps of the models suite say, as results that are stored and never judged.
func Scaling(results []result.Result) (derived []result.Result) {
	for _, s := range sweepsOf(casesOf(results, models)) {
		first, last := s.ends()
		add := func(metric string, value float64) {
			derived = append(derived, result.Result{Series: result.Series{Benchmark: s.benchmark, Params: s.params, Metric: metric},
				Restates: timeMetric(first), Outcome: result.OK, Value: &value})
		}
		if s.hasSlope() {
			add("time_exponent_"+s.axis, s.exponent(timeMetric(first)))
			add("memory_exponent_"+s.axis, s.exponent("peak_memory"))
		}
		if s.axis == "batch" {
			add("best_batch", place(s.best(), s.axis))
			add("largest_batch", place(last, s.axis))
		}
	}
	return derived
}

func scalingTables(cases []figures) []Table {
	sweeps := sweepsOf(cases)
	if len(sweeps) == 0 {
		return nil
	}
	common := maps.Clone(sweeps[0].params)
	for _, s := range sweeps {
		maps.DeleteFunc(common, func(name, value string) bool { return s.params[name] != value })
	}
	scaling := Table{Title: "Scaling", Subject: without(common, "rev").String(), Columns: []string{"model", "with", "over", "time", "power", "peak memory", "power"},
		Notes: []string{"A power of 1 grows in proportion, 2 with the square, and 0 not at all. That of size is against the parameters."}}
	batches := Table{Title: "Best batch size", Subject: without(common, "rev").String(), Columns: []string{"model", "with", "best", "throughput", "peak memory", "largest that fits"},
		Notes: []string{"The best is the smallest within 5% of the highest throughput."}}
	slices.SortStableFunc(sweeps, func(a, b sweep) int { return cmp.Compare(a.benchmark, b.benchmark) })
	for _, s := range sweeps {
		model, with := strings.TrimPrefix(s.benchmark, models), without(s.params, slices.Collect(maps.Keys(common))...).String()
		first, last := s.ends()
		if s.hasSlope() {
			row := []string{model, with, s.axis + " " + first.params[s.axis] + " → " + last.params[s.axis]}
			for _, metric := range []string{timeMetric(first), "peak_memory"} {
				row = append(row, first.shown(metric)+" → "+last.shown(metric), fmt.Sprintf("%.2f", s.exponent(metric)))
			}
			scaling.Rows = append(scaling.Rows, row)
		}
		if s.axis == "batch" {
			best := s.best()
			batches.Rows = append(batches.Rows, []string{model, with, best.params["batch"], best.shown("throughput"), best.shown("peak_memory"), s.room()})
		}
	}
	return []Table{scaling, batches}
}

// room says how large a batch fits, and whether a larger one is known not to.
func (s sweep) room() string {
	_, last := s.ends()
	for _, f := range s.cases {
		if f.first.Outcome == result.OutOfMemory && place(f, s.axis) > place(last, s.axis) {
			return last.params[s.axis] + "; " + f.params[s.axis] + " does not"
		}
	}
	return last.params[s.axis] + " or more"
}

package baselines

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"gatehouse/internal/stats"
	"gatehouse/warehouse/result"
)

// Some load generators do not state their lengths, so a series is named by their rough size. Lengths wander, and
// earlier releases spelled them otherwise. So which names are of one workload goes by the lengths that were measured.

// workload is the series of one benchmark and one set of parameters.
type workload struct {
	name     result.Series      // with no metric
	measured map[string]float64 // the medians of result.WorkloadMetrics, by parameter
	runs     []int
}

func workloadKey(series result.Series) string {
	series.Metric = ""
	return series.Key()
}

// workloadsIn lists the workloads that worked, of the benchmarks wanted, the last measured first.
func workloadsIn(tracks []result.Track, benchmarks map[string]bool) (all []*workload) {
	byKey := map[string]*workload{}
	for _, track := range tracks {
		if !benchmarks[track.Benchmark] {
			continue
		}
		values := slices.DeleteFunc(slices.Clone(track.Values), math.IsNaN)
		if len(values) == 0 {
			continue
		}
		w := byKey[workloadKey(track.Series)]
		if w == nil {
			w = &workload{name: result.Series{Benchmark: track.Benchmark, Params: track.Params}, measured: map[string]float64{}}
			byKey[w.name.Key()], all = w, append(all, w)
		}
		if len(track.Runs) > len(w.runs) {
			w.runs = track.Runs
		}
		for param, metric := range result.WorkloadMetrics {
			if metric == track.Metric {
				w.measured[param] = stats.Median(values)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b *workload) int { return cmp.Compare(b.runs[len(b.runs)-1], a.runs[len(a.runs)-1]) })
	return all
}

// isUnstated reports whether a metric stands in for one of the series' parameters.
func isUnstated(series result.Series) bool {
	switch series.Metric {
	case result.CompletedRequests:
		return true
	case result.PromptLength, result.AnswerLength, result.RequestLength, result.MeanConcurrency:
		return slices.ContainsFunc(slices.Collect(maps.Values(series.Params)), result.IsRough)
	}
	return false
}

// wandersFrom reports whether two names differ only in rough sizes that were measured within a few percent.
func (w *workload) wandersFrom(other *workload) bool {
	const tolerance = 1.08
	if w.name.Benchmark != other.name.Benchmark || len(w.name.Params) != len(other.name.Params) {
		return false
	}
	for param, value := range w.name.Params {
		a, b := w.measured[param], other.measured[param]
		isNear := result.IsRough(value) && result.IsRough(other.name.Params[param]) && max(a, b) < tolerance*min(a, b)
		if value != other.name.Params[param] && !isNear {
			return false
		}
	}
	return true
}

// distanceFrom is how far, in doublings, w lies from a workload that an earlier release stored with no measured lengths.
// That named it by the nearest powers of two, or by the flags in a log. It is infinite for another workload.
func (w *workload) distanceFrom(former *workload) (distance float64) {
	if len(former.measured) > 0 || w.name.Benchmark != former.name.Benchmark {
		return math.Inf(1)
	}
	for param, value := range former.name.Params {
		own := w.name.Params[param]
		size, _ := strconv.ParseFloat(strings.TrimPrefix(value, "~"), 64)
		limit, actual := 1.1, w.measured[param] // a flag gives the longest, which can be twice the mean
		switch stated, err := strconv.ParseFloat(own, 64); {
		case own == value && !result.IsRough(own), err == nil && math.Abs(stated-size) <= 0.005: // a rate was printed with two decimals
			continue
		case own == "" && (param == "dataset" || param == "range_ratio"):
			continue
		case err == nil && param == "requests": // rounded to two digits
			limit, actual = 0.07, stated
		case err == nil:
			return math.Inf(1)
		case result.IsRough(value):
			limit = 0.55
		}
		gap := math.Abs(math.Log2(actual / size))
		if !(gap <= limit) {
			return math.Inf(1)
		}
		distance += gap
	}
	// A name with no lengths fits any workload, and so is the last choice.
	return distance + 2*float64(max(len(w.name.Params)-len(former.name.Params), 0))
}

// sameWorkloads maps the key of each workload that is the same as an earlier one in the list to that one's parameters.
func sameWorkloads(all []*workload) map[string]result.Params {
	names := map[string]result.Params{}
	var distinct []*workload
	for _, w := range all {
		if len(w.measured) == 0 {
			continue
		}
		if i := slices.IndexFunc(distinct, func(other *workload) bool { return w.wandersFrom(other) && !overlap(w.runs, other.runs) }); i >= 0 {
			names[w.name.Key()] = distinct[i].name.Params
		} else {
			distinct = append(distinct, w)
		}
	}
	successors := map[*workload][]*workload{}
	for _, w := range distinct {
		former := slices.MinFunc(all, func(a, b *workload) int { return cmp.Compare(w.distanceFrom(a), w.distanceFrom(b)) })
		if !math.IsInf(w.distanceFrom(former), 1) && !overlap(w.runs, former.runs) {
			successors[former] = append(successors[former], w)
		}
	}
	for former, next := range successors {
		switch {
		case len(next) > 1: // its history mixes them
		case slices.Index(all, former) < slices.Index(all, next[0]):
			for key, params := range names {
				if maps.Equal(params, next[0].name.Params) {
					names[key] = former.name.Params
				}
			}
			names[next[0].name.Key()] = former.name.Params
		default:
			names[former.name.Key()] = next[0].name.Params
		}
	}
	return names
}

// joinWorkloads joins the histories of each workload, under its latest name.
func joinWorkloads(tracks []result.Track) []result.Track {
	benchmarks := map[string]bool{}
	for i := range tracks {
		if isUnstated(tracks[i].Series) {
			benchmarks[tracks[i].Benchmark] = true
		}
	}
	names := sameWorkloads(workloadsIn(tracks, benchmarks))
	if len(names) == 0 {
		return tracks
	}
	var joined []result.Track
	index := map[[2]string]int{}
	for _, track := range tracks {
		if params, ok := names[workloadKey(track.Series)]; ok {
			track.Params = params
		}
		key := [2]string{track.Key(), track.Unit}
		i, known := index[key]
		switch {
		case !known:
			index[key], joined = len(joined), append(joined, track)
		case slices.Max(track.Runs) > slices.Max(joined[i].Runs):
			joined[i] = join(track, joined[i])
		default:
			joined[i] = join(joined[i], track)
		}
	}
	return joined
}

// NameWorkloads gives the series of the runs on b's testbed, in place, the names under which b knows their workloads.
func (b *Baseline) NameWorkloads(runs []result.Run) {
	benchmarks := map[string]bool{}
	own := slices.DeleteFunc(slices.Clone(runs), func(run result.Run) bool { return run.Testbed != b.Testbed })
	for _, run := range own {
		for i := range run.Results {
			if isUnstated(run.Results[i].Series) {
				benchmarks[run.Results[i].Benchmark] = true
			}
		}
	}
	if len(benchmarks) == 0 {
		return
	}
	past := make([]result.Track, len(b.Series))
	for i, s := range b.Series {
		past[i] = s.Track
	}
	all := workloadsIn(past, benchmarks)
	for _, w := range all {
		w.runs = nil // they are numbered apart from the new ones
	}
	for _, w := range workloadsIn(result.HistoryOf(own).Tracks, benchmarks) {
		if i := slices.IndexFunc(all, func(known *workload) bool { return known.name.Key() == w.name.Key() }); i >= 0 {
			all[i].runs = w.runs
		} else {
			all = append(all, w)
		}
	}
	names := sameWorkloads(all)
	for i := range runs {
		if run := &runs[i]; run.Testbed == b.Testbed && len(names) > 0 {
			run.ID, _ = run.Identity()
			run.Results = slices.Clone(run.Results)
			for k, res := range run.Results {
				if params, ok := names[workloadKey(res.Series)]; ok && b.Find(res.Series, "") == nil {
					run.Results[k].Params = params
				}
			}
		}
	}
}

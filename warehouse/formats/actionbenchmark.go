package formats

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gatehouse/warehouse/formats/internal/gather"
	"gatehouse/warehouse/formats/internal/jsontree"
	"gatehouse/warehouse/result"
)

// isActionBench accepts an entry of github-action-benchmark's custom JSON.
func isActionBench(record jsontree.Value) bool {
	return record.Has("name", "unit", "value") && record.Get("value").Kind() < jsontree.List
}

func parseActionBenches(in *input) ([]result.Run, error) {
	benches, err := in.records(func(record jsontree.Value) bool { return record.Has("name") })
	if err != nil {
		return nil, err
	}
	// Memory may be used or free, and only the workflow says which way is better.
	isSize := func(bench jsontree.Value) bool { return result.ParseUnit(bench.Get("unit").Text()).Base == "B" }
	if i := slices.IndexFunc(benches, isSize); i >= 0 && in.layout.Better == "" {
		in.warn(benches[i].Errorf("sizes such as %q count as better lower, since this format has no direction: "+
			"pass --better higher for customBiggerIsBetter, or --better lower to confirm", benches[i].Get("name").Text()))
	}
	var b runBuilder
	for _, bench := range benches {
		b.add(actionResult(bench))
		if b.err != nil {
			return nil, bench.Errorf("%w", b.err)
		}
	}
	return b.appendTo(nil)
}

func actionResult(bench jsontree.Value) result.Result {
	return result.Result{Series: result.Series{Benchmark: strings.TrimSpace(bench.Get("name").Text())},
		Unit: bench.Get("unit").Text(), Value: numberIn(bench.Get("value"))}
}

var historyStart = regexp.MustCompile(`^\s*window\.BENCHMARK_DATA\s*=`)

func isActionHistoryRecord(record jsontree.Value) bool { return record.Has("lastUpdate", "entries") }

func isActionHistory(in *input) bool {
	return historyStart.MatchString(in.log()) || in.hasRecord(isActionHistoryRecord)
}

// actionEntry is one run in the history.
type actionEntry struct {
	jsontree.Value
	suite string
}

// parseActionHistory reads data.js. It names each series as the importer of the
// tool's own output does, so that new runs continue the history.
func parseActionHistory(in *input) (runs []result.Run, err error) {
	start := historyStart.FindString(in.log())
	values, err := jsontree.Find(strings.Repeat("\n", strings.Count(start, "\n")) + in.log()[len(start):])
	if err != nil || len(values) == 0 {
		return nil, err
	}
	for suite, entries := range values[0].Get("entries").Fields() {
		first := len(runs)
		for _, entry := range entries.Items() {
			if runs, err = (actionEntry{entry, suite}).appendTo(runs); err != nil {
				return nil, entry.Errorf("%w", err)
			}
		}
		// A team that measured pull requests alone has no other past.
		if !slices.ContainsFunc(runs[first:], func(run result.Run) bool { return run.Role == "" }) {
			for i := first; i < len(runs); i++ {
				runs[i].Role = ""
			}
		}
	}
	keepSuitesApart(runs)
	slices.SortStableFunc(runs, func(a, b result.Run) int { return a.Time.Compare(b.Time) })
	return runs, nil
}

var pullRequestURL = regexp.MustCompile(`/pull/(\d+)/commits/`)

func (e actionEntry) appendTo(runs []result.Run) ([]result.Run, error) {
	b := runBuilder{Run: result.Run{Suite: e.suite, Commit: e.Get("commit", "id").Text(), Time: gather.Time(e.Get("date").Text())}}
	if match := pullRequestURL.FindStringSubmatch(e.Get("commit", "url").Text()); match != nil {
		b.Role = result.Candidate
		b.PullRequest, _ = strconv.Atoi(match[1])
	}
	benches := e.Get("benches").Items()
	switch tool := e.Get("tool").Text(); tool {
	case "go":
		addActionGo(&b, benches)
	case "googlecpp":
		addActionGoogle(&b, benches)
	default:
		for _, bench := range benches {
			addActionBench(&b, tool, actionResult(bench))
		}
	}
	return b.appendTo(runs)
}

func addActionBench(b *runBuilder, tool string, res result.Result) {
	switch perIteration, ok := strings.CutSuffix(res.Unit, "/iter"); {
	case tool == "cargo" && ok:
		res.Unit, res.Metric, res.Better = perIteration, rustResult(res.Series, perIteration).Metric, result.Lower
	case tool == "pytest" && res.Value != nil && *res.Value > 0:
		b.add(result.Result{Series: result.Series{Benchmark: res.Benchmark, Metric: "time"}, Unit: "s", Value: new(1 / *res.Value)})
		res.Restates = "time"
	case tool == "customBiggerIsBetter", tool == "benchmarkjs", tool == "pytest":
		res.Better = result.Higher
	case tool == "customSmallerIsBetter":
		res.Better = result.Lower
	default: // JMH's throughput is a rate, though the action takes it for a cost
		res.Better = cmp.Or(result.ParseUnit(res.Unit).Better(), result.Lower)
	}
	b.add(res)
}

var (
	actionGoName  = regexp.MustCompile(`^(\S+)(?: \((\S+)\))?( - \S+)?$`)
	actionGoProcs = regexp.MustCompile(`(\d+) procs`)
)

// addActionGo undoes the action's ways with several units: all in one entry's
// unit, as in "ns/op 16 B/op", and since then again in an entry for each.
func addActionGo(b *runBuilder, benches []jsontree.Value) {
	var names goReader
	split := map[string]bool{}
	for _, bench := range benches {
		if name, _, ok := strings.Cut(bench.Get("name").Text(), " - "); ok {
			split[name] = true
		}
	}
	for _, bench := range benches {
		written := actionResult(bench)
		match, units := actionGoName.FindStringSubmatch(written.Benchmark), strings.Fields(written.Unit)
		if match == nil || len(units) == 0 {
			b.add(written)
			continue
		}
		if split[written.Benchmark] && len(units) > 1 {
			continue
		}
		if procs := actionGoProcs.FindStringSubmatch(bench.Get("extra").Text()); procs != nil {
			match[1] += "-" + procs[1]
		}
		series := names.seriesOf(match[1], match[2], nil)
		for i := 0; i < len(units); i += 2 {
			res := goResult(series, units[i])
			res.Value = written.Value
			if i > 0 {
				res.Value = cargoNumber(units[i-1])
			}
			b.add(res)
		}
	}
}

func addActionGoogle(b *runBuilder, benches []jsontree.Value) {
	var rows []googleRow
	for _, bench := range benches {
		written := actionResult(bench)
		row := googleRow{name: written.Benchmark, unit: strings.TrimSuffix(written.Unit, "/iter")}
		if written.Value != nil {
			row.figures = []googleFigure{{"real_time", *written.Value}}
		}
		rows = append(rows, row)
	}
	markAggregates(rows)
	addGoogleRows(b, rows)
}

// keepSuitesApart gives the parameter "suite" to the benchmarks whose name is in several suites.
func keepSuitesApart(runs []result.Run) {
	owners, shared := map[string]string{}, map[string]bool{}
	for _, run := range runs {
		for _, res := range run.Results {
			if owner, seen := owners[res.Benchmark]; seen && owner != run.Suite {
				shared[res.Benchmark] = true
			}
			owners[res.Benchmark] = run.Suite
		}
	}
	for _, run := range runs {
		for i, res := range run.Results {
			if shared[res.Benchmark] {
				run.Results[i].Params = withParam(res.Params, "suite", run.Suite)
			}
		}
	}
}

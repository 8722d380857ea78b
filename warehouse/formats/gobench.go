package formats

import (
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/perf/benchfmt"

	"gatehouse/warehouse/formats/internal/gotest"
	"gatehouse/warehouse/formats/internal/jsontree"
	"gatehouse/warehouse/formats/internal/repeats"
	"gatehouse/warehouse/result"
	"gatehouse/warehouse/text"
)

func isGoEvent(record jsontree.Value) bool { return record.Has("Action", "Output") }

func isGoBenchmarks(in *input) bool {
	return in.has("Benchmark", "goos: ") && gotest.HasBenchmarks(goOutput(in))
}

// goOutput is the text that `go test` printed, or that -json wrapped in events. A line may be
// split over events, and packages may run side by side, so each package's text is joined first.
func goOutput(in *input) string {
	events, _ := in.records(isGoEvent) // a cut-off last event leaves a benchmark without its result
	if len(events) == 0 {
		return in.log()
	}
	var order []string
	outputs := map[string][]string{}
	for _, event := range events {
		name := event.Get("Package").Text()
		if outputs[name] == nil {
			order = append(order, name)
		}
		outputs[name] = append(outputs[name], event.Get("Output").Text())
	}
	for i, name := range order {
		order[i] = strings.Join(outputs[name], "")
	}
	return strings.Join(order, "\n")
}

func parseGoBenchmarks(in *input) ([]result.Run, error) {
	log := gotest.Tidy(goOutput(in))
	g := goReader{}
	err := g.read(log.Text)
	if err == nil && len(g.varying) > 0 {
		g = goReader{apart: slices.Sorted(maps.Keys(g.varying))}
		err = g.read(log.Text)
	}
	if err != nil {
		return nil, err
	}
	for _, failure := range log.Failures {
		if failure.Name == "" {
			g.failSuite("go test", failure.Message)
			continue
		}
		res := goResult(g.seriesOf(failure.Name, failure.Package, nil), "ns/op")
		res.Outcome, res.Message = result.Failed, failure.Message
		if failure.Skipped {
			res.Outcome = result.Skipped
		}
		g.add(res)
	}
	return g.appendTo(nil)
}

// goReader reads benchmark lines. The keys above the first one are the environment. Where a
// benchmark recurs under another value of one, the file is read again with that key as a parameter.
type goReader struct {
	runBuilder
	names   nameSplitter
	apart   []string
	varying map[string]bool

	benchmarks map[string]*goBenchmark
	measures   []*goMeasure
}

// goMeasure is one unit of one benchmark.
type goMeasure struct {
	benchmark *goBenchmark
	unit      string
	samples   []float64
}

type goBenchmark struct {
	series   result.Series
	settings []string // the values of the environment's keys
	byUnit   map[string]*goMeasure
}

const maxGoKeys = 50

// goStamp matches the keys that differ between repeats of the same thing.
var goStamp = regexp.MustCompile(`date|time|stamp|seed|^pkg$`)

func (g *goReader) read(log string) error {
	g.benchmarks, g.varying = map[string]*goBenchmark{}, map[string]bool{}
	var keys []string
	reader := benchfmt.NewReader(strings.NewReader(log), "")
	for reader.Scan() {
		line, ok := reader.Result().(*benchfmt.Result)
		if !ok {
			continue
		}
		if len(g.benchmarks) == 0 {
			for _, key := range line.Config[:min(len(line.Config), maxGoKeys)] {
				if !goStamp.MatchString(key.Key) {
					keys = append(keys, key.Key)
					g.note(key.Key, string(key.Value))
				}
			}
		}
		g.addLine(line, keys)
		if len(g.measures) > repeats.MaxSeries {
			_, number := line.Pos()
			return text.Errorf(number, "%w", repeats.ErrTooMany)
		}
	}
	for _, measure := range g.measures {
		g.add(measure.result(reader.Units().Get(measure.unit, "better")))
	}
	return reader.Err()
}

// result takes the direction that a "Unit" line gives, if there is one.
func (m *goMeasure) result(better *benchfmt.UnitMetadata) result.Result {
	res := goResult(m.benchmark.series, m.unit)
	if better != nil && (better.Value == "lower" || better.Value == "higher") {
		res.Better = result.Direction(better.Value)
	}
	if m.benchmark.byUnit["ns/op"] == nil {
		res.Restates = ""
	}
	if !slices.ContainsFunc(m.samples, func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) }) {
		res.Samples = m.samples
	}
	return res
}

func (g *goReader) addLine(line *benchfmt.Result, keys []string) {
	id := line.GetConfig("pkg") + "\n" + string(line.Name)
	for _, key := range g.apart {
		id += "\n" + line.GetConfig(key)
	}
	benchmark := g.benchmarks[id]
	if benchmark == nil {
		var params result.Params
		for _, key := range g.apart {
			params = withParam(params, key, line.GetConfig(key))
		}
		benchmark = &goBenchmark{series: g.seriesOf("Benchmark"+string(line.Name), line.GetConfig("pkg"), params), byUnit: map[string]*goMeasure{}}
		for _, key := range keys {
			benchmark.settings = append(benchmark.settings, line.GetConfig(key))
		}
		g.benchmarks[id] = benchmark
	}
	for i, key := range keys {
		if line.GetConfig(key) != benchmark.settings[i] {
			g.varying[key] = true
		}
	}
	for _, value := range line.Values {
		if value.OrigUnit != "" {
			value.Value, value.Unit = value.OrigValue, value.OrigUnit
		}
		measure := benchmark.byUnit[value.Unit]
		if measure == nil {
			measure = &goMeasure{benchmark: benchmark, unit: value.Unit}
			benchmark.byUnit[value.Unit], g.measures = measure, append(g.measures, measure)
		}
		measure.samples = append(measure.samples, value.Value)
	}
}

func (g *goReader) seriesOf(name, pkg string, params result.Params) result.Series {
	if pkg != "" {
		params = withParam(params, "pkg", pkg)
	}
	// GOMAXPROCS is left out when it is 1, and a name may end in a number of its own.
	if dash := strings.LastIndexByte(name, '-'); dash > 0 && name[dash-1] != '=' {
		if procs, err := strconv.Atoi(name[dash+1:]); err == nil && procs > 1 && procs < 1000 && name[dash+1:] == strconv.Itoa(procs) {
			name, params = name[:dash], withParam(params, "procs", name[dash+1:])
		}
	}
	g.names.equals = "="
	return g.names.split(name, params)
}

// goResult names the metric of a unit, and gives it a direction.
func goResult(series result.Series, unit string) result.Result {
	res := result.Result{Series: series, Unit: unit}
	res.Metric = unit
	switch unit {
	case "ns/op", "sec/op":
		res.Metric, res.Unit = "time", strings.TrimSuffix(unit, "/op")
	case "MB/s":
		res.Metric, res.Restates = "bandwidth", "time"
	case "allocs/op":
		res.Better = result.Lower
	default:
		// By Go's convention a unit may be qualified, as in "user-ns/op" and "peak-RSS-bytes".
		top, _, _ := strings.Cut(unit, "/")
		if bare := unit[strings.LastIndexByte(top, '-')+1:]; result.ParseUnit(bare).Better() != "" {
			res.Unit = bare
		}
	}
	return res
}

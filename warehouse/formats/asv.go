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

func isASVReport(record jsontree.Value) bool {
	return record.Has("commit_hash", "params") && record.Get("results").Kind() == jsontree.Object
}

var asvPrefix = regexp.MustCompile(`(?i)(?:^|\.)(time|mem|peakmem)[^.]*$`)

func fillFromASV(in *input, report jsontree.Value, b *runBuilder) {
	b.Commit, b.Time = report.Get("commit_hash").Text(), gather.Time(report.Get("date").Text())
	// Beside the machine's description stand the axes of the environment matrix.
	matrix := paramsIn(report.Get("env_vars"))
	for name, value := range paramsIn(report.Get("params")) {
		switch name {
		case "machine":
			b.Testbed = value
		case "os":
			system, _, _ := strings.Cut(value, " ")
			matrix = withParam(matrix, name, system)
			b.note(name, value)
		case "arch", "cpu", "num_cpu", "ram":
			b.note(name, value)
		default:
			matrix = withParam(matrix, name, value)
		}
	}
	var columns []string
	for _, column := range report.Get("result_columns").Items() {
		columns = append(columns, column.Text())
	}
	units, versions := asvUnits(in, b), paramsIn(report.Get("benchmark_version"))
	valuesAt, paramsAt, versionAt, samplesAt := slices.Index(columns, "result"), slices.Index(columns, "params"), slices.Index(columns, "version"), slices.Index(columns, "samples")
	for name, entry := range report.Get("results").Fields() {
		benchmark := asvBenchmark{asvResult(name, units[name]), matrix, versions[name], entry, jsontree.Value{}, jsontree.Value{}}
		if columns != nil {
			cells := entry.Items()
			benchmark.values, benchmark.axes, benchmark.samples = itemAt(cells, valuesAt), itemAt(cells, paramsAt), itemAt(cells, samplesAt)
			benchmark.version = itemAt(cells, versionAt).Text()
		} else if entry.Kind() == jsontree.Object {
			benchmark.values, benchmark.axes, benchmark.samples = entry.Get("result"), entry.Get("params"), entry.Get("samples")
		}
		benchmark.addTo(b)
	}
}

func itemAt(items []jsontree.Value, i int) jsontree.Value {
	if i < 0 || i >= len(items) {
		return jsontree.Value{}
	}
	return items[i]
}

// asvUnits reads the benchmarks.json above the machine's folder, if it is there.
func asvUnits(in *input, b *runBuilder) map[string]string {
	units := map[string]string{}
	content, err := readFrom(in.options.Parent, "benchmarks.json")
	b.refuseEncoding(err)
	if values, err := jsontree.Find(content); err == nil && len(values) > 0 {
		for name, benchmark := range values[0].Fields() {
			units[name] = benchmark.Get("unit").Text()
		}
	}
	return units
}

func asvResult(name, unit string) result.Result {
	res := result.Result{Series: result.Series{Benchmark: name, Metric: "value"}}
	switch match := asvPrefix.FindStringSubmatch(name); {
	case match != nil && strings.EqualFold(match[1], "time"):
		res.Metric, res.Unit = "time", "s"
	case match != nil:
		res.Metric, res.Unit = "memory", "B"
	case unit != "unit": // asv's word for none
		res.Unit = unit
	}
	return res
}

// asvBenchmark has a value, and perhaps samples, for each combination of its axes.
type asvBenchmark struct {
	result.Result
	matrix                result.Params
	version               string // a hash of its code, across which asv compares nothing
	values, axes, samples jsontree.Value
}

func (a asvBenchmark) addTo(b *runBuilder) {
	values, samples := a.values.Items(), a.samples.Items()
	var axes [][]jsontree.Value
	if a.values.Kind() != jsontree.List {
		values = []jsontree.Value{a.values} // one number, or one failure for all combinations
	} else {
		for _, axis := range a.axes.Items() {
			if items := axis.Items(); len(items) > 0 {
				axes = append(axes, items)
			}
		}
	}
	if a.samples.First().Kind() == jsontree.Number {
		samples = []jsontree.Value{a.samples}
	}
	for i := 0; i < len(values) && b.err == nil; i++ {
		res := a.Result
		res.Params, res.Value = a.paramsOf(i, axes), numberIn(values[i])
		switch {
		case res.Value != nil:
			res.Samples = itemAt(samples, i).Numbers()
		case values[i].Text() == "NaN":
			res.Outcome = result.Skipped
		default:
			res.Outcome, res.Message = result.Failed, "asv recorded a failure"
		}
		b.add(res)
	}
}

// paramsOf returns the parameters of a combination. The last axis varies fastest.
func (a asvBenchmark) paramsOf(combination int, axes [][]jsontree.Value) (params result.Params) {
	for name, value := range a.matrix {
		params = withParam(params, name, value)
	}
	if a.version != "" {
		params = withParam(params, "revision", a.version[:min(len(a.version), 8)])
	}
	for i, axis := range slices.Backward(axes) {
		written := pythonAddress.ReplaceAllString(axis[combination%len(axis)].Text(), "")
		params = withParam(params, "param"+strconv.Itoa(i+1), cmp.Or(written, "None"))
		combination /= len(axis)
	}
	return params
}

var pythonAddress = regexp.MustCompile(` at 0x[0-9a-fA-F]+`)

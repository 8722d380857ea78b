package formats

import (
	"regexp"
	"strings"

	"gatehouse/warehouse/formats/internal/heading"
	"gatehouse/warehouse/formats/internal/jsontree"
	"gatehouse/warehouse/result"
)

// isBencherReport goes by the shape, since Bencher's metric format has no key of its own.
func isBencherReport(record jsontree.Value) (found bool) {
	for _, benchmark := range record.Fields() {
		if benchmark.First().Has("measures") {
			found = true
			continue
		}
		if benchmark.Kind() != jsontree.Object {
			return false
		}
		for _, measure := range benchmark.Fields() {
			if found = measure.Has("value"); !found {
				return false
			}
		}
	}
	return found
}

func fillFromBencher(_ *input, report jsontree.Value, b *runBuilder) {
	for name, benchmark := range report.Fields() {
		addBencherMeasures(b, result.Series{Benchmark: name}, benchmark)
		for _, variant := range benchmark.Items() {
			series := result.Series{Benchmark: name}
			for key, value := range variant.Get("parameters").Fields() {
				if text := value.Text(); text != "" {
					series.Params = withParam(series.Params, key, text)
				} else {
					series.Params = withParam(series.Params, key, value.Raw())
				}
			}
			addBencherMeasures(b, series, variant.Get("measures"))
		}
	}
}

var (
	// bencherUnits are those of the measures that Bencher has built in.
	bencherUnits = map[string]string{"latency": "ns", "throughput": "ops/s", "build_time": "s", "file_size": "B"}
	// bencherCost matches the counts of Valgrind's tools.
	bencherCost = regexp.MustCompile(`(^|_)(instructions|cycles|accesses|misses|blocks)$`)
)

func addBencherMeasures(b *runBuilder, series result.Series, measures jsontree.Value) {
	for name, measure := range measures.Fields() {
		slug, h := heading.Whole(name), heading.Read(name)
		res := result.Result{Series: series, Unit: bencherUnits[slug]}
		switch {
		case res.Unit != "":
		case bencherCost.MatchString(slug):
			res.Better = result.Lower
		case h.Kind == heading.Measure || h.Kind == heading.Unclear:
			res.Unit, res.Better = h.Unit, h.Better
		}
		hasValue := measure.Has("value")
		for key, value := range measure.Fields() {
			res.Metric, res.Restates, res.Value = slug, "", numberIn(value)
			if strings.HasSuffix(key, "er_value") {
				continue // the bounds
			}
			if key != "value" {
				res.Metric += "_" + key
				if hasValue {
					res.Restates = slug
				}
			}
			if key == "value" || res.Value != nil {
				b.add(res)
			}
		}
	}
}

package formats

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"gatehouse/warehouse/formats/internal/heading"
	"gatehouse/warehouse/result"
	"gatehouse/warehouse/text"
)

var (
	prometheusType   = regexp.MustCompile(`^# TYPE \S+ (counter|gauge|histogram|summary|untyped)\s*$`)
	prometheusSample = regexp.MustCompile(`^\s*[a-zA-Z_:][\w:]*(\s*\{.*\}\s*|\s+)([-+]?[\d.]+(e[-+]?\d+)?|NaN|[-+]?Inf)(\s+\d+)?\s*$`)
	// prometheusAside matches moments, and the exporter's account of itself.
	prometheusAside = regexp.MustCompile(`_(created|timestamp(_seconds)?|(start|boot|last_\w+)_time(_seconds)?|unixtime)$|^(go|process|promhttp|python_gc|push)_`)
)

// isPrometheusText accepts a file with a TYPE line, or with nothing but samples.
func isPrometheusText(in *input) bool {
	typed, samples := in.has("# TYPE "), false
	for _, line := range text.Lines(in.log()) {
		switch {
		case typed && prometheusType.MatchString(line):
			return true
		case typed, strings.HasPrefix(line, "#"), strings.TrimSpace(line) == "":
		case !prometheusSample.MatchString(line):
			return false
		default:
			samples = samples || strings.ContainsAny(line, "_{")
		}
	}
	return samples
}

func parsePrometheusText(in *input) ([]result.Run, error) {
	var tidied strings.Builder
	for _, line := range text.Lines(text.WithoutChatter(in.log())) {
		// The parser refuses a repeated HELP line, OpenMetrics' further types, and spaces at the end.
		if !strings.HasPrefix(line, "#") || prometheusType.MatchString(line) {
			tidied.WriteString(strings.TrimSpace(line))
		}
		tidied.WriteByte('\n')
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(tidied.String()))
	if broken, ok := errors.AsType[expfmt.ParseError](err); ok {
		return nil, text.Errorf(broken.Line, "not valid Prometheus text: %s", broken.Msg)
	} else if err != nil {
		return nil, err
	}
	var b runBuilder
	for _, name := range slices.Sorted(maps.Keys(families)) {
		for _, metric := range families[name].GetMetric() {
			if strings.HasSuffix(name, "_info") {
				for _, label := range metric.GetLabel() {
					b.note(strings.TrimSuffix(name, "info")+label.GetName(), label.GetValue())
				}
			} else if !prometheusAside.MatchString(name) {
				addPrometheusMetric(&b, name, metric)
			}
		}
	}
	return b.appendTo(nil)
}

func addPrometheusMetric(b *runBuilder, name string, metric *dto.Metric) {
	h := heading.Read(name)
	res := result.Result{Series: result.Series{Benchmark: name}}
	// A total grows with the length of the run, and a limit is no measurement: both are stored with no direction.
	if h.Kind != heading.Setting && h.Kind != heading.Aside && metric.Counter == nil && !strings.Contains(name, "_total") {
		res.Unit, res.Better = h.Unit, h.Better
	}
	for _, label := range metric.GetLabel() {
		switch key, value := label.GetName(), label.GetValue(); {
		case value == "":
		case key == "benchmark":
			res.Benchmark, res.Metric = value, name
		case key == "commit" && cmp.Or(b.Commit, value) == value:
			b.Commit = value
		case key == "branch" && cmp.Or(b.Branch, value) == value:
			b.Branch = value
		default:
			res.Params = withParam(res.Params, key, value)
		}
	}
	add := func(statistic string, value float64) {
		figure := res
		figure.Metric = strings.Trim(res.Metric+"_"+statistic, "_")
		if !math.IsNaN(value) && !math.IsInf(value, 0) {
			figure.Value = &value
		}
		b.add(figure)
	}
	switch count := metric.GetHistogram().GetSampleCount() + metric.GetSummary().GetSampleCount(); {
	case metric.Histogram == nil && metric.Summary == nil:
		add("", metric.GetGauge().GetValue()+metric.GetCounter().GetValue()+metric.GetUntyped().GetValue())
	case count > 0:
		add("mean", (metric.GetHistogram().GetSampleSum()+metric.GetSummary().GetSampleSum())/float64(count))
	}
	for _, quantile := range metric.GetSummary().GetQuantile() {
		if !math.IsNaN(quantile.GetValue()) { // nothing was observed lately
			add("p"+strconv.FormatFloat(100*quantile.GetQuantile(), 'g', 6, 64), quantile.GetValue())
		}
	}
}

package formats

import (
	"cmp"
	"regexp"
	"strings"

	"gatehouse/warehouse/formats/internal/gather"
	"gatehouse/warehouse/formats/internal/jsontree"
	"gatehouse/warehouse/result"
)

// The records have no units, so a metric's name is all there is to go by. The first match wins.
var pytorchHints = []struct {
	name   *regexp.Regexp
	unit   string
	better result.Direction
}{
	{regexp.MustCompile(`instruction_count$`), "instructions", result.Lower},
	{regexp.MustCompile(`(tokens?|tok)_(per_)?(s|sec|second)$`), "tokens/s", ""},
	{regexp.MustCompile(`(requests|req)_(per_)?(s|sec|second)$`), "requests/s", ""},
	{regexp.MustCompile(`_gb_s$`), "GB/s", ""},
	{regexp.MustCompile(`_(per_s|per_sec|per_second)$`), "items/s", ""},
	{regexp.MustCompile(`speedup|throughput|compression_ratio|flops|bandwidth|utilization`), "", result.Higher},
	{regexp.MustCompile(`_ns$`), "ns", ""},
	{regexp.MustCompile(`_us$`), "us", ""},
	{regexp.MustCompile(`_ms$`), "ms", ""},
	{regexp.MustCompile(`_(s|sec|seconds)$`), "s", ""},
	{regexp.MustCompile(`_kb$`), "kB", ""},
	{regexp.MustCompile(`_mb$`), "MB", ""},
	{regexp.MustCompile(`_gb$`), "GB", ""},
	{regexp.MustCompile(`_bytes$`), "B", ""},
	{regexp.MustCompile(`latency|(^|_)time($|_)|peak_mem`), "", result.Lower},
}

func isPyTorchRecord(v jsontree.Value) bool {
	return v.Get("metric").Has("benchmark_values") || v.Get("benchmark").Has("name") && (v.Has("model") || v.Has("metric") || v.Unfinished()) || v.Has("repo", "workflow_id")
}

func isPyTorchBenchmark(in *input) bool {
	return in.has(`"benchmark_values"`, `"workflow_id"`, `"extra_info"`) && in.hasRecord(isPyTorchRecord)
}

func parsePyTorchBenchmark(in *input) ([]result.Run, error) {
	warned := false
	return recordFormat{suite: "pytorch-benchmark", is: isPyTorchRecord, add: func(runs *gather.Runs, record jsontree.Value) error {
		if record.Get("metric", "name").Text() != "" {
			recordPyTorch(runs, record)
		} else if !warned {
			warned = true
			in.warn(record.Errorf("left out records that have no metric"))
		}
		return nil
	}}.read(in)
}

func pytorchSettings(record jsontree.Value) gather.Settings {
	settings := gather.NewSettings()
	for _, part := range []string{"benchmark", "model"} {
		for key, value := range record.Get(part).Fields() {
			if key == "extra_info" {
				settings.SetAll("", value)
			} else if key != "name" && key != "origins" {
				settings.Set(key, value.Text())
			}
		}
	}
	settings.SetAll("inputs", record.Get("inputs"))
	// Numbers here are further measurements.
	for key, value := range record.Get("metric", "extra_info").Fields() {
		if _, isNumber := value.Number(); value.Kind() == jsontree.String && !isNumber && key != "unit" {
			settings.Set(key, value.Text())
		}
	}
	for name, dependency := range record.Get("dependencies").Fields() {
		if version := cmp.Or(dependency.Get("version").Text(), dependency.Get("sha").Text()); version != "" {
			settings.Environment[name] = version
		}
	}
	return settings
}

func recordPyTorch(runs *gather.Runs, record jsontree.Value) {
	settings, metric := pytorchSettings(record), record.Get("metric")
	about := result.Run{Commit: record.Get("head_sha").Text(), Environment: settings.Environment,
		Time: gather.Time(record.Get("timestamp").Text()), Branch: strings.TrimPrefix(record.Get("head_branch").Text(), "refs/heads/")}
	name := strings.Trim(record.Get("benchmark", "name").Text()+"/"+record.Get("model", "name").Text(), "/")
	c := runs.On(about).Case(cmp.Or(name, "pytorch-benchmark"), settings.Params)

	res := result.Result{Series: result.Series{Metric: metric.Get("name").Text()}, Samples: metric.Get("benchmark_values").Numbers()}
	word := gather.Word(res.Metric)
	for _, hint := range pytorchHints {
		if hint.name.MatchString(word) {
			res.Unit, res.Better = hint.unit, hint.better
			break
		}
	}
	res.Unit = cmp.Or(metric.Get("extra_info", "unit").Text(), res.Unit)
	if strings.HasPrefix(word, "std") {
		res.Restates = strings.Replace(res.Metric, "std", "mean", 1)
	}
	// An accuracy check puts its verdict here, and leaves the values empty.
	switch check := metric.Get("extra_info", "benchmark_values").First().Text(); {
	case len(res.Samples) > 0 && len(res.Samples) == len(metric.Get("benchmark_values").Items()):
	case strings.HasPrefix(check, "pass"):
		res.Value, res.Better = new(1.0), result.Higher
	case check == "fail_accuracy":
		c.Outcome, c.Message = result.Wrong, check
	default:
		c = c.Failing(cmp.Or(check, "a value is absent or not a finite number"))
	}
	c.Add(res)
}

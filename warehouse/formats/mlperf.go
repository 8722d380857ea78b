package formats

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gatehouse/warehouse/formats/internal/gather"
	"gatehouse/warehouse/result"
	"gatehouse/warehouse/text"
)

var (
	mlperfLatency = regexp.MustCompile(`^(?:(min|max|mean)|([\d.]+)(?:th)? (?:first token )?percentile) (.*?) ?\(ns\)$`)
	mlperfErrors  = regexp.MustCompile(`^\d+ errors? encountered`)
	mlperfRates   = map[string][2]string{
		"samples per second": {"sample_throughput", "samples/s"}, "completed samples per second": {"sample_throughput", "samples/s"},
		"scheduled samples per second": {"scheduled_throughput", "samples/s"},
		"tokens per second":            {"throughput", "tokens/s"}, "completed tokens per second": {"throughput", "tokens/s"},
		"qps w/ loadgen overhead": {"query_throughput", "queries/s"}, "qps w/o loadgen overhead": {"net_query_throughput", "queries/s"},
		"samples per query": {"streams", "samples"}, // MultiStream's result up to v1.1
	}
	mlperfSettings = []string{"target_qps", "samples_per_query", "target_latency (ns)", "ttft_latency (ns)", "tpot_latency (ns)"}
)

const mlperfTitle = "MLPerf Results Summary"

func isMLPerfSummary(in *input) bool { return in.hasFolded(mlperfTitle) }

// mlperfSummary is one of LoadGen's summaries.
type mlperfSummary struct {
	params   result.Params
	settings map[string]string
	figures  []result.Result
	headline int // how many of the figures stand above the verdict
	verdict  string
	unmet    []string
	section  string
}

func parseMLPerfSummary(in *input) ([]result.Run, error) {
	var all []*mlperfSummary
	for _, line := range text.Lines(in.log()) {
		if line = strings.Join(strings.Fields(line), " "); strings.Contains(strings.ToLower(line), strings.ToLower(mlperfTitle)) {
			all = append(all, &mlperfSummary{params: result.Params{}, settings: map[string]string{}})
		} else if len(all) > 0 {
			all[len(all)-1].read(line)
		}
	}
	var runs gather.Runs
	names := namer{input: in}
	for _, summary := range all {
		model, scenario := mlperfModel(in.name)
		if scenario == "interactive" { // LoadGen runs it as Server, with tighter limits
			summary.params["scenario"] = "Interactive"
		}
		benchmark := names.name("inference", model, "mlperf")
		summary.record(runs.On(result.Run{Environment: summary.settings}).Case(benchmark, summary.params))
	}
	return runs.List(in.warn), nil
}

// mlperfModel reads a submission's layout: MODEL/SCENARIO/performance/run_1/mlperf_log_summary.txt.
func mlperfModel(path string) (model, scenario string) {
	folders := strings.Split(filepath.ToSlash(filepath.Dir(path)), "/")
	for i := len(folders) - 1; i > 0; i-- {
		scenario := strings.ToLower(folders[i])
		if slices.Contains([]string{"offline", "server", "interactive", "singlestream", "multistream"}, scenario) && slices.Contains(folders[i:], "performance") {
			return strings.Trim(folders[i-1], "."), scenario
		}
	}
	return "", ""
}

func (s *mlperfSummary) read(line string) {
	label, value, _ := strings.Cut(line, ":")
	label, value = strings.ToLower(strings.TrimSpace(label)), strings.TrimSpace(value)
	switch {
	case label == "additional stats", label == "test parameters used":
		s.section = label
	case mlperfErrors.MatchString(label):
		s.unmet = append(s.unmet, strings.TrimSuffix(line, "."))
	case s.section == "test parameters used":
		if slices.Contains(mlperfSettings, label) {
			s.settings[gather.Word(label)] = value
		}
	case label == "sut name":
		s.params["system"] = value
	case label == "scenario":
		s.params["scenario"] = strings.ReplaceAll(value, " ", "")
	case label == "mode":
		if mode := gather.Word(strings.ReplaceAll(value, " ", "")); mode != "performance" && mode != "performanceonly" {
			s.params["mode"] = value
		}
	case label == "result is":
		s.verdict, s.headline = strings.ToUpper(value), len(s.figures)
	case strings.HasSuffix(label, "satisfied") && strings.EqualFold(value, "no"):
		s.unmet = append(s.unmet, "not satisfied: "+strings.TrimSuffix(label, " satisfied"))
	default:
		metric, unit := mlperfMetric(label)
		if number, ok := gather.Number(value); ok && metric != "" {
			s.figures = append(s.figures, result.Result{Series: result.Series{Metric: metric}, Unit: unit, Value: &number})
		}
	}
}

func mlperfMetric(label string) (metric, unit string) {
	if rate, ok := mlperfRates[strings.TrimSuffix(label, " (inferred)")]; ok {
		return rate[0], rate[1]
	}
	match := mlperfLatency.FindStringSubmatch(label)
	if match == nil {
		return "", ""
	}
	switch {
	case strings.Contains(label, "first token"):
		metric = "ttft"
	case strings.Contains(label, "output token"):
		metric = "tpot"
	default:
		metric = gather.Word(match[3])
	}
	return metric + "_" + cmp.Or(match[1], percentileWord(match[2])), "ns"
}

// percentileWord spells 99.90 as p99.9.
func percentileWord(percent string) string {
	if strings.Contains(percent, ".") {
		percent = strings.TrimSuffix(strings.TrimRight(percent, "0"), ".")
	}
	return "p" + percent
}

func (s *mlperfSummary) record(c gather.Case) {
	switch {
	case s.verdict != "VALID" && s.verdict != "INVALID":
		c = c.Failing("the summary is cut off before its verdict")
	case s.verdict == "INVALID" || len(s.unmet) > 0:
		c = c.Failing(strings.Join(append([]string{"LoadGen calls the result " + s.verdict}, s.unmet...), "; "))
	case s.headline == 0:
		c = c.Failing("the summary has no result above its verdict")
	}
	if len(s.figures) == 0 {
		c.Absent("sample_throughput", "samples/s")
		return
	}
	// A language model's headline is its tokens. Server's was the scheduled rate until the
	// completed one took its place; both have always been printed, so the latter is judged.
	judged := s.figures[0].Metric
	for _, metric := range []string{"sample_throughput", "throughput"} {
		if strings.HasSuffix(judged, "throughput") && slices.ContainsFunc(s.figures, func(f result.Result) bool { return f.Metric == metric }) {
			judged = metric
		}
	}
	seen := map[string]bool{}
	for _, figure := range s.figures {
		switch {
		case seen[figure.Metric]:
		case figure.Metric == judged && judged == "streams":
			figure.Better = result.Higher
			c.Add(figure)
		case figure.Metric == judged:
			c.Judge(judged, figure.Unit, *figure.Value)
		default:
			c.Show(figure.Metric, figure.Unit, *figure.Value, judged)
		}
		seen[figure.Metric] = true
	}
}

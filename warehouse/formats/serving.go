package formats

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gatehouse/warehouse/formats/internal/gather"
	"gatehouse/warehouse/formats/internal/jsontree"
	"gatehouse/warehouse/result"
)

var (
	servingLatency = regexp.MustCompile(`^(mean|median|max|p[\d._]+)_(ttft|tpot|itl|e2el|e2e_latency)_ms$`)
	servingRates   = []struct{ key, metric, unit string }{
		{"output_throughput", "output_throughput", "tokens/s"}, {"request_throughput", "request_throughput", "requests/s"},
		{"total_token_throughput", "total_throughput", "tokens/s"}, {"total_throughput", "total_throughput", "tokens/s"},
		{"input_throughput", "input_throughput", "tokens/s"}, {"max_output_tokens_per_s", "peak_output_throughput", "tokens/s"},
	}
	// A setting is left out at its default, as in the versions that did not have it.
	servingParams = map[string]struct{ name, standard string }{
		"backend": {"backend", ""}, "dataset_name": {"dataset", ""}, "label": {"label", ""}, "tag": {"label", ""}, "num_prompts": {"requests", ""},
		"request_rate": {"rate", "inf"}, "max_concurrency": {"concurrency", "0"}, "burstiness": {"burstiness", "1"}, "best_of": {"best_of", "1"},
		"input_len": {"input_tokens", ""}, "output_len": {"output_tokens", ""}, "ramp_up_strategy": {"ramp_up", ""},
		"tensor_parallel_size": {"tensor_parallel", ""}, "tp_size": {"tensor_parallel", ""}, "pp_size": {"pipeline_parallel", "1"},
		"pipeline_parallel_size": {"pipeline_parallel", "1"}, "dp_size": {"data_parallel", "1"}, "quantization": {"quantization", ""},
		"max_num_seqs": {"batch", ""}, "max_num_batched_tokens": {"batch_tokens", ""},
	}
	// Figures, even where a converter has turned them into strings.
	servingFigure = regexp.MustCompile(`(_ms|put)$|^total_|^(completed|failed|duration|concurrency|accept_length|max_output_tokens_per_s|max_concurrent_requests)$`)
)

// servingResult is one result of vLLM's or SGLang's load generator, saved or printed.
type servingResult struct {
	model    string
	about    result.Run
	settings map[string]string    // by the name of the flag
	metadata gather.Settings      // the user's own
	figures  map[string]float64   // by their key in JSON
	samples  map[string][]float64 // in ms, by metric
	failure  string
}

func newServingResult() *servingResult {
	return &servingResult{settings: map[string]string{}, metadata: gather.NewSettings(), figures: map[string]float64{}}
}

func isServingRecord(v jsontree.Value) bool {
	return v.Has("median_ttft_ms") || v.Has("median_e2el_ms") || v.Has("model_id", "num_prompts") ||
		v.Has("output_throughput") && (v.Has("backend") || v.Has("completed"))
}

func isServingJSON(in *input) bool {
	return in.has(`_ttft_ms"`, `_e2el_ms"`, `"output_throughput"`, `"num_prompts"`) && in.hasRecord(isServingRecord)
}

func servingSuite(in *input) string {
	if in.has("retokenized", "Offline Throughput Benchmark", `"successful_requests"`) {
		return "sglang"
	}
	return "vllm"
}

func parseServingJSON(in *input) ([]result.Run, error) {
	names, suite := namer{input: in}, servingSuite(in)
	return recordFormat{suite: suite, is: isServingRecord, add: func(runs *gather.Runs, record jsontree.Value) error {
		s := newServingResult()
		s.about.Suite, s.settings["dataset_name"] = suite, record.Get("dataset_name").Text()
		s.readServer(record.Get("server_info"))
		for key, value := range record.Fields() {
			s.readField(strings.TrimSuffix(key, ":"), value) // one version wrote "request_goodput:"
		}
		s.readRequests(record)
		s.record(runs, &names)
		return nil
	}}.read(in)
}

func (s *servingResult) readServer(server jsontree.Value) {
	s.model = server.Get("model_path").Text()
	s.metadata.Set("sglang_version", server.Get("version").Text())
	for _, key := range []string{"tp_size", "pp_size", "dp_size", "quantization"} {
		s.settings[key] = server.Get(key).Text()
	}
}

func (s *servingResult) readField(key string, value jsontree.Value) {
	_, isSetting := servingParams[key]
	number, isNumber := value.Number()
	switch {
	case key == "model_id" || key == "model":
		s.model = cmp.Or(value.Text(), s.model)
	case key == "date":
		s.about.Time = gather.Time(value.Text())
	case key == "tokenizer_id" || key == "endpoint_type":
	case key == "output_throughput" && !isNumber:
		s.failure = "the throughput is not a number"
	case isSetting || s.settings["dataset_name"] != "" && (strings.HasSuffix(key, "_len") || key == "random_range_ratio"):
		s.settings[key] = value.Text()
	case isNumber && (value.Kind() == jsontree.Number || servingFigure.MatchString(key)):
		s.figures[cmp.Or(servingLabels[key], key)] = number
	case value.Kind() == jsontree.String: // --metadata KEY=VALUE
		s.metadata.Set(key, value.Text())
	}
}

// readRequests takes the details that are saved on request.
func (s *servingResult) readRequests(record jsontree.Value) {
	milliseconds := func(seconds []float64) (kept []float64) {
		for _, value := range seconds {
			if value > 0 { // a request that failed has 0
				kept = append(kept, value*1000)
			}
		}
		return kept
	}
	s.samples = map[string][]float64{"ttft_p50": milliseconds(record.Get("ttfts").Numbers())}
	for _, gaps := range record.Get("itls").Items() {
		s.samples["itl_p50"] = append(s.samples["itl_p50"], milliseconds(gaps.Numbers())...)
	}
	if _, counted := s.figures["failed"]; !counted {
		for _, problem := range record.Get("errors").Items() {
			if problem.Text() != "" {
				s.figures["failed"]++
			}
		}
	}
}

// losses returns how many requests failed, and how many were sent as far as the result tells.
func (s *servingResult) losses() (failed, sent float64) {
	completed, counted := s.figures["completed"]
	asked, _ := gather.Number(s.settings["num_prompts"])
	if !counted {
		return s.figures["failed"], asked
	}
	sent = max(asked, completed+s.figures["failed"])
	return sent - completed, sent
}

func (s *servingResult) params(worked bool) result.Params {
	params := maps.Clone(s.metadata.Params)
	set := func(name, value, standard string) {
		if value = result.ParamValue(strings.Replace(strings.TrimSpace(value), "Infinity", "inf", 1)); value != "" && value != standard {
			params[name] = value
		}
	}
	for _, key := range slices.Sorted(maps.Keys(s.settings)) {
		if param, ok := servingParams[key]; ok {
			set(param.name, s.settings[key], param.standard)
		}
	}
	// Every data set's flags are listed, whichever was used.
	dataset, _, _ := strings.Cut(s.settings["dataset_name"], "-")
	for flag, name := range map[string]string{"_input_len": "input_tokens", "_output_len": "output_tokens", "_prefix_len": "prefix_tokens", "_range_ratio": "range_ratio"} {
		if params[name] == "" {
			set(name, s.settings[dataset+flag], "0")
		}
	}
	completed := s.figures["completed"]
	if !worked || completed <= 0 {
		return params
	}
	if params["requests"] == "" {
		_, sent := s.losses()
		// Two digits, since a few may have failed without the result saying so.
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(sent, 'e', 1, 64), 64)
		params["requests"] = strconv.FormatFloat(rounded, 'f', 0, 64)
	}
	if dataset == "" && params["input_tokens"] == "" {
		set("input_tokens", roughly(s.figures["total_input_tokens"]/completed), "")
		set("output_tokens", roughly(s.figures["total_output_tokens"]/completed), "")
	}
	return params
}

// roughly gives the nearest power of two. It keeps apart the workloads of results
// that state no lengths, and stays the same when a model's answers vary a little.
func roughly(tokens float64) string {
	if tokens < 1 {
		return ""
	}
	return fmt.Sprintf("~%.0f", math.Exp2(math.Round(math.Log2(tokens))))
}

func (s *servingResult) record(runs *gather.Runs, names *namer) {
	failed, sent := s.losses()
	lost := fmt.Sprintf("%.0f of %.0f requests failed", failed, sent)
	// A server that drops requests answers the others sooner.
	if completed, counted := s.figures["completed"]; counted && completed == 0 {
		s.failure = cmp.Or(s.failure, "no request succeeded")
	} else if failed > sent/100 {
		s.failure = cmp.Or(s.failure, lost)
	}
	results, headline := s.results()
	if headline == "" {
		s.failure = cmp.Or(s.failure, "the result has no throughput or latency above zero")
	}
	if len(s.metadata.Environment) > 0 {
		s.about.Environment = s.metadata.Environment
	}
	params := s.params(s.failure == "")
	named := vllmTestName(names.input, params)
	c := runs.On(s.about).Case(names.name("serving", cmp.Or(gather.Model(s.model), named), s.about.Suite), params).Failing(s.failure)
	if s.failure == "" && failed > 0 {
		c.Message = lost
	}
	if headline == "" {
		c.Absent("output_throughput", "tokens/s")
		return
	}
	for _, res := range results {
		c.Add(res)
	}
}

// results lists the figures, and names the one that those with no closer relative stand beside.
func (s *servingResult) results() (results []result.Result, headline string) {
	have := map[string]bool{}
	add := func(metric, unit string, value float64) {
		// A latency that was not measured is printed as 0.00.
		if !have[metric] && (value > 0 || metric == "goodput") {
			have[metric] = true
			results = append(results, result.Result{Series: result.Series{Metric: metric}, Unit: unit, Value: &value, Samples: s.samples[metric]})
		}
	}
	for _, rate := range servingRates {
		add(rate.metric, rate.unit, s.figures[rate.key])
	}
	for _, key := range slices.Sorted(maps.Keys(s.figures)) {
		if match := servingLatency.FindStringSubmatch(key); match != nil {
			family := strings.NewReplacer("e2el", "latency", "e2e_", "").Replace(match[2])
			add(family+"_"+strings.NewReplacer("median", "p50", "_", ".").Replace(match[1]), "ms", s.figures[key])
		} else if key == "request_goodput" {
			add("goodput", "requests/s", s.figures[key])
		}
	}
	first := func(metrics ...string) string {
		return cmp.Or(slices.DeleteFunc(metrics, func(metric string) bool { return !have[metric] })...)
	}
	headline = first("output_throughput", "request_throughput", "latency_p50", "ttft_p50", "tpot_p50", "ttft_mean")
	perToken := first("tpot_p50", "itl_p50", "tpot_mean")
	leaders := map[string]string{"ttft": first("ttft_p50", "ttft_mean"), "tpot": perToken, "itl": perToken, "goodput": "goodput"}
	_, sent := s.losses()
	for i := range results {
		family, statistic, _ := strings.Cut(results[i].Metric, "_")
		// As in the serving suite, a tail is judged once ten requests lie beyond it.
		isSteadyTail := leaders[family] != "" && (statistic == "p95" && sent >= 200 || statistic == "p99" && sent >= 1000)
		if leader := cmp.Or(leaders[family], headline); leader != results[i].Metric && !isSteadyTail {
			results[i].Restates = leader
		}
	}
	return results, headline
}

package formats

import (
	"cmp"
	"math"
	"path"
	"regexp"
	"slices"
	"strings"

	"gatehouse/warehouse/formats/internal/gather"
	"gatehouse/warehouse/formats/internal/jsontree"
	"gatehouse/warehouse/formats/internal/table"
	"gatehouse/warehouse/result"
	"gatehouse/warehouse/text"
)

// AIPerf succeeded genai-perf, and writes the same metrics in nearly the same files.

var (
	// Their inter-token latency is each request's mean, which vLLM calls TPOT.
	aiperfLatencies = map[string]string{"time_to_first_token": "ttft", "ttft": "ttft", "inter_token_latency": "tpot", "inter_chunk_latency": "itl", "request_latency": "e2el"}
	aiperfFigures   = map[string]string{"output_token_throughput": "output_throughput", "request_throughput": "request_throughput",
		"total_token_throughput": "total_throughput", "input_token_throughput": "input_throughput", "goodput": "request_goodput", "request_goodput": "request_goodput",
		"request_count": "completed", "error_request_count": "failed", "input_sequence_length": "mean_input_len", "output_sequence_length": "mean_output_len"}
	// Where the versions of the two tools keep each parameter.
	aiperfSettings = map[string][]string{
		"concurrency":   {"loadgen.concurrency", "perf_analyzer.stimulus.concurrency", "concurrency"},
		"rate":          {"loadgen.request_rate", "perf_analyzer.stimulus.request_rate", "request_rate", "rate"},
		"requests":      {"loadgen.request_count", "request_count", "requests"},
		"input_tokens":  {"input.prompt.input_tokens.mean", "datasets.prompts.isl.mean", "datasets.prompts.isl", "input.synthetic_tokens.mean", "synthetic_input_tokens_mean"},
		"output_tokens": {"input.prompt.output_tokens.mean", "datasets.prompts.osl.mean", "datasets.prompts.osl", "input.output_tokens.mean", "output_tokens_mean"},
		"endpoint":      {"endpoint.type", "endpoint_type"},
		"dataset":       {"input.file", "input.public_dataset", "datasets.path", "datasets.dataset", "input_file", "input_dataset"},
	}
	aiperfStatistic = regexp.MustCompile(`^(avg|max|p\d+)$`)
	// As in "p99 Request Latency (ms)".
	aiperfTitle = regexp.MustCompile(`(?i)^(?:(p\d+|avg|max|min)\.? )?(.*?)(?: \(([^()]*)\))?$`)
	// Both name a run's folder like "model-openai-chat-concurrency8".
	aiperfFolder    = regexp.MustCompile(`(concurrency|request_rate)(\d+(?:\.\d+)?)`)
	aiperfExport    = regexp.MustCompile(`[^/\s]+/profile_export`)
	genaiThroughput = regexp.MustCompile(`(?m)^([\w ]+ throughput) \(per sec\): (\S+)\n`)
	aiperfUnits     = strings.NewReplacer("per sec", "/s", "requests/sec", "requests/s", "tokens/sec", "tokens/s")
)

func newAIPerfResult(in *input) *servingResult {
	s := newServingResult()
	s.open, s.about.Suite = true, "genai-perf"
	if in.hasFolded("Benchmark Duration") || in.has("aiperf", "AIPerf", "benchmark_duration", "was_cancelled") {
		s.about.Suite = "aiperf"
	}
	return s
}

// addAIPerf takes one statistic of a metric. Of those that other tools lack, it keeps the mean and the median.
func (s *servingResult) addAIPerf(name, statistic, unit string, value float64) {
	family, figure := aiperfLatencies[name], aiperfFigures[name]
	switch {
	case !aiperfStatistic.MatchString(statistic), strings.HasSuffix(name, "timestamp"):
	case math.IsNaN(value):
		if figure == "output_throughput" && statistic == "avg" {
			s.failure = "the throughput is not a number"
		}
	case family != "" && result.ParseUnit(unit).Base == "s":
		if unit != "ms" {
			value = result.ParseUnit(unit).ToBase(value) * 1000
		}
		s.figures[statistic+"_"+family+"_ms"] = value
	case figure != "" && statistic == "avg":
		s.figures[figure] = value
	case statistic == "avg" || statistic == "p50" || s.about.Suite == "genai-perf" && statistic == "p99":
		metric := strings.TrimSuffix(name+"_"+statistic, "_avg")
		s.others = append(s.others, result.Result{Series: result.Series{Metric: metric}, Unit: aiperfUnits.Replace(unit), Value: &value})
	}
}

func isAIPerfRecord(v jsontree.Value) bool {
	return v.Has("input_config") && (v.Has("was_cancelled") || v.Has("aiperf_version")) ||
		v.At("records.request_latency", "request_latency", "request_throughput").Has("unit", "avg")
}

func isAIPerfJSON(in *input) bool {
	return in.has(`"unit"`, `"input_config"`) && in.hasRecord(isAIPerfRecord)
}

func parseAIPerfJSON(in *input) ([]result.Run, error) {
	names := namer{input: in}
	return recordFormat{suite: newAIPerfResult(in).about.Suite, is: isAIPerfRecord, add: func(runs *gather.Runs, record jsontree.Value) error {
		s := newAIPerfResult(in)
		for name, metric := range cmp.Or(record.At("records"), record).Fields() {
			s.readAIPerfMetric(name, metric)
		}
		s.readAIPerfTelemetry(record)
		s.readAIPerfSettings(record.Get("input_config"))
		s.about.Time = gather.Time(record.Get("start_time").Text())
		s.metadata.Set("aiperf_version", record.Get("aiperf_version").Text())
		for _, problem := range record.Get("error_summary").Items() {
			if count, _ := problem.Get("count").Number(); problem.At("error_details.type").Text() == "RequestCancellationError" {
				s.figures["failed"] = max(s.figures["failed"]-count, 0) // as the user asked
			}
		}
		if record.Get("was_cancelled").Text() == "true" || record.Get("is_complete").Text() == "false" {
			s.failure = "the benchmark was stopped before its end"
		}
		s.record(runs, &names)
		return nil
	}}.read(in)
}

func (s *servingResult) readAIPerfMetric(name string, metric jsontree.Value) {
	for statistic, value := range metric.Fields() {
		s.addAIPerf(name, statistic, metric.Get("unit").Text(), *cmp.Or(numberIn(value), new(math.NaN())))
	}
}

func (s *servingResult) readAIPerfTelemetry(record jsontree.Value) {
	for _, endpoint := range record.Get("telemetry_data", "endpoints").Fields() {
		for _, gpu := range endpoint.Get("gpus").Fields() {
			s.addDevice(gpu.Get("gpu_name").Text(), gpu.Get("gpu_uuid").Text())
		}
	}
}

func (s *servingResult) addDevice(model, id string) {
	if device := (result.Device{Model: model, ID: id}); model != "" && !slices.Contains(s.about.Devices, device) {
		s.about.Devices = append(s.about.Devices, device)
	}
}

func (s *servingResult) readAIPerfSettings(config jsontree.Value) {
	s.model = config.At("endpoint.model_names", "models.items.name", "models", "model_names", "model").Text()
	var measured jsontree.Value // the last phase, which follows the warm-up
	for _, phase := range config.Get("phases").Items() {
		measured = phase
	}
	for name, paths := range aiperfSettings {
		value := cmp.Or(measured.At(paths...).Text(), config.At(paths...).Text())
		if number, isNumber := gather.Number(value); value != "" && (!isNumber || number > 0) {
			s.metadata.Params[name] = result.ParamValue(path.Base(value))
		}
	}
}

// aiperfNames returns the column that names the metrics, or -1. genai-perf prints another title than it saves.
func aiperfNames(columns []string) int {
	return slices.IndexFunc(columns, func(column string) bool { return column == "metric" || column == "statistic" })
}

func isAIPerfHeader(columns []string) bool {
	return aiperfNames(columns) >= 0 && slices.Contains(columns, "avg") && slices.Contains(columns, "p99")
}

func isAIPerfTable(in *input) bool {
	return in.hasFolded("Latency") && in.hasFolded("p99") && strings.Contains(strings.ToLower(in.content), "request latency") && in.table(isAIPerfHeader) != nil
}

// tablesIn reads each of a file's tables up to the next one's header.
func tablesIn(in *input, isHeader func(columns []string) bool) (tables []*table.Table, _ error) {
	var starts []int
	for t := range table.Candidates(in.content) {
		if isHeader(t.Columns) {
			starts = append(starts, t.HeaderLine-1)
		}
	}
	lines := strings.SplitAfter(in.content, "\n")
	starts = append(slices.Compact(starts), len(lines))
	for i, start := range starts[:len(starts)-1] {
		t := table.Find(strings.Repeat("\n", start)+strings.Join(lines[start:starts[i+1]], ""), isHeader)
		if err := t.ReadRows(in.warn); err != nil {
			return nil, err
		}
		tables = append(tables, t)
	}
	return tables, nil
}

// isMessage accepts a line that a launcher printed between the rows.
func isMessage(row table.Row) bool { return row.Short || strings.Contains(row.Cell(0), ": ") }

// eachNumber calls use for each number in the columns that wanted accepts, with NaN for one that is absent.
func eachNumber(t *table.Table, wanted func(column string) bool, use func(row table.Row, column int, value float64)) error {
	for i, column := range t.Columns {
		if !wanted(column) {
			continue
		}
		numbers, err := t.Numbers(i)
		if err != nil {
			return err
		}
		for _, row := range t.Rows {
			switch value, ok := numbers.Of(row); {
			case ok:
				use(row, i, value)
			case isMessage(row):
			case isGap(row.Cell(i)) || isFailure(row.Cell(i)):
				use(row, i, math.NaN())
			default:
				return text.Errorf(row.Line, "the %s %.40q is not a number: restore or remove this row", column, row.Cell(i))
			}
		}
	}
	return nil
}

// parseAIPerfTable reads the saved CSV, or a log with the printed tables of one run or several.
func parseAIPerfTable(in *input) ([]result.Run, error) {
	tables, err := tablesIn(in, func(columns []string) bool { return aiperfNames(columns) >= 0 })
	if err != nil {
		return nil, err
	}
	var (
		all   []*servingResult
		runs  gather.Runs
		names = namer{input: in}
	)
	for _, t := range tables {
		isLatency := func(row table.Row) bool {
			return strings.HasPrefix(gather.Word(row.Cell(aiperfNames(t.Columns))), "request_latency")
		}
		if len(all) == 0 || all[len(all)-1].figures["avg_e2el_ms"] > 0 && slices.ContainsFunc(t.Rows, isLatency) {
			all = append(all, newAIPerfResult(in))
			all[len(all)-1].readAIPerfFolder(path.Base(path.Dir(in.name)))
		}
		if err := all[len(all)-1].readAIPerfTable(t); err != nil {
			return nil, err
		}
	}
	last, cut := endsWithinNumber(in)
	for _, s := range all {
		// The throughputs stand last.
		if _, whole := s.figures["request_throughput"]; !whole || cut && strings.Contains(last, "Throughput") {
			s.failure = "the file is cut off"
		}
		s.record(&runs, &names)
	}
	return runs.List(in.warn), nil
}

func (s *servingResult) readAIPerfTable(t *table.Table) error {
	// Under a printed table stand the paths of the run's files, over as many lines as they need.
	if folder := aiperfExport.FindString(strings.ReplaceAll(t.Body(), "\n", "")); folder != "" {
		s.readAIPerfFolder(folder)
	}
	// Early versions of genai-perf print the throughputs there too.
	for _, match := range genaiThroughput.FindAllStringSubmatch(t.Body(), 2) {
		if value, ok := gather.Number(match[2]); ok {
			s.addAIPerf(gather.Word(match[1]), "avg", "", value)
		}
	}
	return eachNumber(t, func(column string) bool { return column == "value" || aiperfStatistic.MatchString(column) }, func(row table.Row, i int, value float64) {
		title := aiperfTitle.FindStringSubmatch(strings.Join(strings.Fields(row.Cell(aiperfNames(t.Columns))), " "))
		name := title[2] + " " + row.Cell(t.Index("gpu")) + row.Cell(t.Index("gpu_index"))
		s.addAIPerf(gather.Word(name), strings.Replace(t.Columns[i], "value", "avg", 1), title[3], value)
		s.addDevice(row.Cell(t.Index("gpu_name")), row.Cell(t.Index("gpu_uuid")))
	})
}

func (s *servingResult) readAIPerfFolder(name string) {
	for _, match := range aiperfFolder.FindAllStringSubmatch(name, 2) {
		s.metadata.Params[strings.TrimPrefix(match[1], "request_")] = result.ParamValue(match[2])
	}
}

var unfinishedNumber = regexp.MustCompile(`,\d*(\.\d?)?$`)

// endsWithinNumber goes by the two decimals that both tools write. It returns the last line.
func endsWithinNumber(in *input) (line string, cut bool) {
	line = in.content[strings.LastIndexByte(in.content, '\n')+1:]
	return line, unfinishedNumber.MatchString(line)
}

// The columns of `genai-perf analyze` that hold what it varied.
var genaiSweep = map[string]string{"concurrency": "concurrency", "request rate": "rate", "isl": "input_tokens", "num prompts": "prompts",
	"num dataset entries": "prompts", "batch size": "batch"}

func isGenAIHeader(columns []string) bool { return slices.Contains(columns, "config name") }

func isGenAIAnalysis(in *input) bool {
	return in.has("_run_config_") && in.table(isGenAIHeader) != nil
}

func parseGenAIAnalysis(in *input) ([]result.Run, error) {
	tables, err := tablesIn(in, isGenAIHeader)
	if err != nil {
		return nil, err
	}
	_, cut := endsWithinNumber(in)
	var order []*servingResult
	configs := map[string]*servingResult{}
	for _, t := range tables {
		err := eachNumber(t, func(column string) bool { return strings.HasSuffix(column, ")") || genaiSweep[column] != "" }, func(row table.Row, i int, value float64) {
			name := row.Cell(t.Index("config name"))
			model, _, isConfig := strings.Cut(name, "_run_config_")
			if !isConfig {
				return
			}
			s := configs[name]
			if s == nil {
				s = newAIPerfResult(in)
				s.model, configs[name], order = model, s, append(order, s)
			}
			if t.IsCutOff(row) || cut && len(tables) == 1 && row.Line == t.Rows[len(t.Rows)-1].Line {
				s.failure = "the last row is cut off"
			}
			if param := genaiSweep[t.Columns[i]]; param != "" {
				s.metadata.Set(param, t.Text(row, i))
			} else if title := aiperfTitle.FindStringSubmatch(t.Titles[i]); title != nil {
				s.addAIPerf(gather.Word(title[2]+" "+row.Cell(t.Index("gpu"))), cmp.Or(strings.ToLower(title[1]), "avg"), title[3], value)
			}
		})
		if err != nil {
			return nil, err
		}
	}
	var runs gather.Runs
	names := namer{input: in}
	for _, s := range order {
		s.record(&runs, &names)
	}
	return runs.List(in.warn), nil
}

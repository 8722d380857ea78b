package formats

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"gatehouse/warehouse/formats/internal/gather"
	"gatehouse/warehouse/formats/internal/jsontree"
	"gatehouse/warehouse/result"
	"gatehouse/warehouse/text"
)

var (
	perftestTitle   = regexp.MustCompile(`(?i)^(?:RDMA_|Send|Atomic).* (?:BW|Latency) (?:Multicast )?Test$`)
	perftestHeading = regexp.MustCompile(`#\w+|tps average|[^\s[][^[]*\[[^\]]*\]`)
	perftestSetting = regexp.MustCompile(`\b(device|number of qps|connection type|mtu|link type|dual-port|using srq|(?:recv )?post list|use rocm memory) ?: (\S+?)(?:\[b\])?(?: |$)`)
	perftestParams  = map[string]string{"device": "device", "number_of_qps": "queue_pairs", "connection_type": "connection", "mtu": "mtu",
		"link_type": "link", "dual_port": "dual_port", "using_srq": "srq", "post_list": "post_list"}
	// By a heading's word, in the table or in JSON.
	perftestMetrics = map[string]string{"bw_average": "bandwidth", "bw_peak": "peak_bandwidth", "msgrate": "message_rate",
		"t_typical": "latency_p50", "t_avg": "latency_mean", "t_min": "latency_min", "t_max": "latency_max",
		"99_percentile": "latency_p99", "99_9_percentile": "latency_p99.9", "percentile_99": "latency_p99", "percentile_99_9": "latency_p99.9",
		"bw_port1": "bandwidth_port1", "bw_port2": "bandwidth_port2", "cpu_util": "cpu_utilization"}
	// perftest's MB has always been 2^20 bytes; newer versions say so.
	perftestUnits = map[string]string{"mb/sec": "MiB/s", "mib/sec": "MiB/s", "gb/sec": "Gb/s", "usec": "us", "mpps": "messages/us", "%": "%"}
)

// With -a, the sizes go from 2 bytes to this.
const perftestLargestSize = "8388608"

func isPerftestRecord(v jsontree.Value) bool {
	return v.Get("test_info").Has("test", "Connection_type")
}

func isPerftest(in *input) bool {
	return in.hasFolded("#bytes") && in.hasFolded("#iterations") || in.has("BW Test", "Latency Test") && in.has("Dual-port") ||
		in.has(`"test_info"`) && in.hasRecord(isPerftestRecord)
}

// perftestTable is what one side of one test printed.
type perftestTable struct {
	title    string
	params   result.Params
	headings []string
	sizes    []string
	rows     map[string][][]float64 // by size; --run_infinitely prints one many times
	closed   bool
	failure  string
}

func newPerftestTable(title string) *perftestTable {
	return &perftestTable{title: title, params: result.Params{}, rows: map[string][][]float64{}}
}

func parsePerftest(in *input) ([]result.Run, error) {
	printed := map[string]float64{}
	if in.hasRecord(isPerftestRecord) {
		return recordFormat{suite: "perftest", is: isPerftestRecord, add: func(runs *gather.Runs, record jsontree.Value) error {
			perftestFromJSON(record).record(runs.Last(), printed)
			return nil
		}}.read(in)
	}
	var (
		tables []*perftestTable
		t      *perftestTable
		onGPU  bool
	)
	for _, line := range text.Lines(in.log()) {
		line = strings.Join(strings.Fields(line), " ")
		lower := strings.ToLower(line)
		isTitle := strings.HasSuffix(lower, " test") && perftestTitle.MatchString(line)
		isHeader := strings.HasPrefix(lower, "#bytes ")
		// A server that shares the log has its settings interrupted by the client's.
		if isTitle && t != nil && t.title == line && t.headings == nil && t.failure == "" {
			continue
		}
		if isTitle || isHeader && (t == nil || t.closed) {
			t = newPerftestTable("")
			tables = append(tables, t)
		}
		onGPU = onGPU || strings.Contains(lower, "initializing cuda") || strings.Contains(lower, "gpu buffer")
		switch {
		case t == nil || t.closed:
		case isTitle:
			t.title = line
		case isHeader:
			t.headings = perftestHeading.FindAllString(lower, 32)
			if onGPU {
				t.params["memory"], onGPU = "gpu", false
			}
		default:
			t.read(line, lower)
		}
	}
	var runs gather.Runs
	for _, t := range tables {
		t.record(runs.Last(), printed)
	}
	return runs.List(in.warn), nil
}

func (t *perftestTable) read(line, lower string) {
	cells := strings.Fields(line)
	switch {
	case strings.HasPrefix(lower, "couldn't"), strings.HasPrefix(lower, "failed "), strings.HasPrefix(lower, "unable to"), strings.HasPrefix(lower, "completion with error"):
		t.failure = cmp.Or(t.failure, line)
	case t.headings == nil:
		for _, match := range perftestSetting.FindAllStringSubmatch(lower, 4) {
			t.set(match[1], match[2])
		}
	case strings.HasPrefix(line, "-----"):
		t.closed = true
	case len(cells) > 0 && strings.Trim(cells[0], "0123456789") == "":
		var row []float64
		for _, cell := range cells[:min(len(cells), len(t.headings))] {
			if value, ok := gather.Number(cell); ok {
				row = append(row, value)
			}
		}
		if len(row) == len(t.headings) {
			t.addRow(cells[0], row)
		} else if len(row) == len(cells) {
			t.failure = cmp.Or(t.failure, "a row is cut off")
		}
	}
}

func (t *perftestTable) set(label, value string) {
	if value = strings.ToLower(value); value == "off" {
		return
	}
	word := gather.Word(label)
	if name, ok := perftestParams[word]; ok {
		t.params[name] = value
	} else if word == "use_rocm_memory" || word == "cuda_device" {
		t.params["memory"] = "gpu"
	}
}

func (t *perftestTable) addRow(size string, row []float64) {
	if t.rows[size] == nil {
		t.sizes = append(t.sizes, size)
	}
	t.rows[size] = append(t.rows[size], row)
}

func perftestFromJSON(record jsontree.Value) *perftestTable {
	t := newPerftestTable(record.Get("test_info", "test").Text())
	for key, value := range record.Get("test_info").Fields() {
		t.set(key, value.Text())
	}
	results := record.Get("results")
	size, _ := results.Get("MsgSize").Number()
	bandwidth, _ := results.Get("BW_average").Number()
	rate, _ := results.Get("MsgRate").Number()
	// The file has no units, but the message rate tells them apart: they differ by a factor of 119.
	units := map[string]string{"bw": "mib/sec", "msgrate": "mpps", "t": "usec", "percentile": "usec", "cpu": "%"}
	if rate*size > 10*bandwidth {
		units["bw"] = "gb/sec"
	}
	var row []float64
	for key, value := range results.Fields() {
		if number, ok := value.Number(); ok {
			kind, _, _ := strings.Cut(gather.Word(key), "_")
			t.headings, row = append(t.headings, key+"["+units[kind]+"]"), append(row, number)
		}
	}
	t.closed = true
	if size > 0 {
		t.addRow(strconv.FormatFloat(size, 'f', -1, 64), row)
	}
	return t
}

// record adds the table. printed has the last figure of each series: the server prints the client's again.
func (t *perftestTable) record(setup *gather.Setup, printed map[string]float64) {
	name := strings.TrimSuffix(strings.TrimPrefix(gather.Word(t.title), "rdma_"), "_test")
	metrics, units, judged := t.columns()
	if name == "" && judged >= 0 {
		name, _, _ = strings.Cut(metrics[judged], "_")
	}
	benchmark := "perftest/" + cmp.Or(name, "unknown")
	for _, size := range t.sizes {
		if judged < 0 {
			break
		}
		params, rows := gather.With(t.params, "size", size), t.rows[size]
		key := result.Series{Benchmark: benchmark, Params: params}.Key()
		if before, ok := printed[key]; ok && before == rows[0][judged] {
			continue
		}
		printed[key] = rows[0][judged]
		c := setup.Case(benchmark, params)
		if len(rows) == 1 && rows[0][judged] <= 0 {
			c = c.Failing("perftest reported no figure above zero")
		}
		for i, metric := range metrics {
			// A peak that was not measured is printed as zero.
			if metric != "" && (i == judged || rows[0][i] > 0) {
				c.Add(perftestResult(rows, i, metric, units[i], metrics[judged]))
			}
		}
	}
	if message := t.whyUnfinished(judged >= 0); message != "" {
		metric, unit := "bandwidth", "B/s"
		if strings.Contains(name, "latency") {
			metric, unit = "latency_p50", "s"
		}
		setup.Case(benchmark, t.params).Failing(message).Absent(metric, unit)
	}
}

func perftestResult(rows [][]float64, column int, metric, unit, judged string) result.Result {
	res := result.Result{Series: result.Series{Metric: metric}, Unit: unit}
	if metric != judged {
		res.Restates = judged
	}
	for _, row := range rows {
		res.Samples = append(res.Samples, row[column])
	}
	if len(rows) == 1 {
		res.Value, res.Samples = &rows[0][column], nil
	}
	return res
}

// columns returns each column's metric, or "" for a count, and the index of the one to judge.
func (t *perftestTable) columns() (metrics, units []string, judged int) {
	index := map[string]int{}
	for i, heading := range t.headings {
		label, unit, _ := strings.Cut(strings.TrimSuffix(heading, "]"), "[")
		metric := perftestMetrics[gather.Word(label)]
		if _, twice := index[metric]; twice || perftestUnits[unit] == "" {
			metric = ""
		}
		metrics, units, index[metric] = append(metrics, metric), append(units, perftestUnits[unit]), i
	}
	for _, metric := range []string{"bandwidth", "latency_p50", "latency_mean"} {
		if i, ok := index[metric]; ok {
			return metrics, units, i
		}
	}
	return metrics, units, -1
}

func (t *perftestTable) whyUnfinished(hasFigures bool) string {
	switch {
	case len(t.sizes) == 0 || !hasFigures:
		return cmp.Or(t.failure, "the table has no rows")
	case t.failure != "" || t.closed:
		return t.failure
	}
	// People paste tables without the closing line, so only a sweep that stops short shows a cut.
	if last := t.sizes[len(t.sizes)-1]; t.sizes[0] == "2" && last != perftestLargestSize && (len(t.sizes) > 1 || !strings.Contains(t.title, "Latency")) {
		return "the log is cut off after the size " + last
	}
	return ""
}

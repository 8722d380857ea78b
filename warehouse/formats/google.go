package formats

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gatehouse/warehouse/formats/internal/gather"
	"gatehouse/warehouse/formats/internal/jsontree"
	"gatehouse/warehouse/result"
	"gatehouse/warehouse/text"
)

// googleRow is one row of Google Benchmark's JSON, CSV or console output.
type googleRow struct {
	name      string
	aggregate string // "mean", "stddev", ...; empty for a repetition
	family    string // which tells two benchmarks of one name apart, where the file has it
	unit      string
	figures   []googleFigure // real_time, cpu_time and the counters
	outcome   result.Outcome
	message   string
}

type googleFigure struct {
	key   string
	value float64
}

var (
	googleSuffix = regexp.MustCompile(`^(.+)_(mean|median|stddev|cv|BigO|RMS)$`)
	// googleBookkeeping are the numbers in a row that are not measurements.
	googleBookkeeping = []string{"family_index", "per_family_instance_index", "repetitions", "repetition_index", "threads", "iterations", "complexity_n"}
	googleFigures     = map[string]result.Result{
		"real_time":        {Series: result.Series{Metric: "time"}},
		"cpu_time":         {Series: result.Series{Metric: "cpu_time"}, Restates: "time"},
		"bytes_per_second": {Series: result.Series{Metric: "bandwidth"}, Unit: "B/s", Restates: "time"},
		"items_per_second": {Series: result.Series{Metric: "throughput"}, Unit: "items/s", Restates: "time"},
		"allocs_per_iter":  {Series: result.Series{Metric: "allocs_per_iter"}, Unit: "allocs", Better: result.Lower},
		"max_bytes_used":   {Series: result.Series{Metric: "max_bytes_used"}, Unit: "B"},
	}
)

// markAggregates goes by the names, for output that has nothing else. A benchmark
// that is really called "BM_mean" has neither repetitions nor a deviation beside it.
func markAggregates(rows []googleRow) {
	names := map[string]bool{}
	for _, row := range rows {
		names[row.name] = true
	}
	for i, row := range rows {
		if m := googleSuffix.FindStringSubmatch(row.name); m != nil && (names[m[1]+"_stddev"] || m[2] == "BigO" || m[2] == "RMS") {
			rows[i].name, rows[i].aggregate = m[1], m[2]
		}
	}
}

// addGoogleRows keeps the repetitions or, where only aggregates were reported, the median or else the mean.
func addGoogleRows(b *runBuilder, rows []googleRow) {
	preference := []string{"mean", "median", ""}
	best, families := map[[2]string]int{}, map[string]int{}
	instance := map[[2]string]int{}
	for _, row := range rows {
		id := [2]string{row.name, row.family}
		best[id] = max(best[id], slices.Index(preference, row.aggregate))
		if instance[id] == 0 {
			families[row.name]++
			instance[id] = families[row.name]
		}
	}
	names := nameSplitter{equals: ":"}
	for _, row := range rows {
		id := [2]string{row.name, row.family}
		if row.aggregate != preference[best[id]] {
			continue
		}
		var params result.Params
		if instance[id] > 1 {
			params = result.Params{"instance": strconv.Itoa(instance[id])}
		}
		addGoogleRow(b, names.split(row.name, params), row)
	}
}

func addGoogleRow(b *runBuilder, series result.Series, row googleRow) {
	if row.outcome != "" || !slices.ContainsFunc(row.figures, func(f googleFigure) bool { return f.key == "real_time" }) {
		series.Metric = "time"
		b.add(result.Result{Series: series, Unit: "s", Outcome: row.outcome, Message: row.message})
		return
	}
	for _, figure := range row.figures {
		res, known := googleFigures[figure.key]
		switch {
		case figure.key == "cpu_time" && strings.Contains(row.name, "/manual_time"):
			continue // the time of waiting for the device
		case !known && slices.Contains([]string{"time", "bandwidth", "throughput"}, figure.key):
			res.Metric = "counter_" + figure.key
		case !known:
			res.Metric = figure.key
		case res.Unit == "":
			res.Unit = cmp.Or(row.unit, "ns")
		}
		res.Benchmark, res.Params, res.Value = series.Benchmark, series.Params, &figure.value
		b.add(res)
	}
}

func isGoogleReport(record jsontree.Value) bool {
	return record.Get("context").Has("num_cpus") || record.Get("benchmarks").First().Has("name", "real_time")
}

func parseGoogleJSON(in *input) (runs []result.Run, err error) {
	reports, err := in.records(isGoogleReport)
	if err != nil && !errors.Is(err, jsontree.ErrCutOff) {
		return nil, err
	}
	for _, report := range reports {
		var b runBuilder
		context := report.Get("context")
		b.Time, b.Host = gather.Time(context.Get("date").Text()), context.Get("host_name").Text()
		for key, value := range context.Fields() {
			// The clock is read at start-up, and differs from run to run.
			if !slices.Contains([]string{"date", "host_name", "executable", "mhz_per_cpu", "json_schema_version"}, key) {
				b.note(key, value.Text())
			}
		}
		var rows []googleRow
		for _, row := range report.Get("benchmarks").Items() {
			if !row.Unfinished() {
				rows = append(rows, googleJSONRow(row))
			}
		}
		if !report.Get("benchmarks").First().Has("run_type") {
			markAggregates(rows)
		}
		addGoogleRows(&b, rows)
		if report.Unfinished() {
			b.failSuite("google-benchmark", "the program stopped before it had written all its results")
		}
		if runs, err = b.appendTo(runs); err != nil {
			return nil, err
		}
	}
	return runs, nil
}

func googleJSONRow(object jsontree.Value) googleRow {
	get := func(key string) string { return object.Get(key).Text() }
	row := googleRow{name: cmp.Or(get("run_name"), get("name")), unit: get("time_unit"),
		family: get("family_index") + " " + get("per_family_instance_index"), message: cmp.Or(get("error_message"), get("skip_message"))}
	if get("run_type") == "aggregate" {
		row.aggregate = cmp.Or(get("aggregate_name"), get("name")[strings.LastIndexByte(get("name"), '_')+1:], "other")
		row.name = strings.TrimSuffix(row.name, "_"+row.aggregate)
	}
	if get("error_occurred") == "true" {
		row.outcome = result.Failed
	} else if get("skipped") == "true" {
		row.outcome = result.Skipped
	}
	for key, value := range object.Fields() {
		if number, ok := value.Number(); ok && value.Kind() == jsontree.Number && !slices.Contains(googleBookkeeping, key) {
			row.figures = append(row.figures, googleFigure{key, number})
		}
	}
	return row
}

func isGoogleHeader(columns []string) bool {
	return slices.Contains(columns, "name") && slices.Contains(columns, "real_time") && slices.Contains(columns, "time_unit")
}

func isGoogleCSV(in *input) bool { return in.table(isGoogleHeader) != nil }

func parseGoogleCSV(in *input) ([]result.Run, error) {
	t := in.table(isGoogleHeader)
	if err := t.ReadRows(in.warn); err != nil {
		return nil, err
	}
	t.Decimal = cmp.Or(string(in.layout.Decimal), t.UsualDecimal())
	rows := make([]googleRow, len(t.Rows))
	name, unit, failed, message := t.Index("name"), t.Index("time_unit"), t.Index("error_occurred"), t.Index("error_message")
	for i, row := range t.Rows {
		rows[i] = googleRow{name: row.Cell(name), unit: row.Cell(unit), message: row.Cell(message)}
		if strings.EqualFold(row.Cell(failed), "true") || row.Short && row.Cell(unit) == "" || row.Short && i == len(rows)-1 && t.EndsInRow() {
			rows[i].outcome = result.Failed
		} else if strings.EqualFold(row.Cell(failed), "false") {
			rows[i].outcome = result.Skipped
		}
	}
	for at, key := range t.Columns {
		if slices.Contains([]string{"", "name", "iterations", "label", "error_message"}, key) {
			continue
		}
		numbers, err := t.Numbers(at)
		if err != nil {
			return nil, err
		}
		if _, known := googleFigures[key]; !known {
			key = t.Titles[at]
		}
		for i, row := range t.Rows {
			if number, ok := numbers.Of(row); ok {
				rows[i].figures = append(rows[i].figures, googleFigure{key, number})
			}
		}
	}
	var b runBuilder
	markAggregates(rows)
	addGoogleRows(&b, rows)
	return b.appendTo(nil)
}

var (
	googleConsoleHeader = regexp.MustCompile(`(?mi)^Benchmark +Time +CPU +Iterations`)
	googleConsoleRow    = regexp.MustCompile(`^(\S.*?) +(?:([\d.]+(?:e[-+]?\d+)?) (ns|us|ms|s) +([\d.]+(?:e[-+]?\d+)?) (?:ns|us|ms|s)(?: |$)|(ERROR OCCURRED|SKIPPED): '(.*)')`)
)

func isGoogleConsole(in *input) bool {
	return in.has(" Iterations", " ITERATIONS", " iterations") && googleConsoleHeader.MatchString(in.log())
}

// parseGoogleConsole leaves out the counters, whose prefixes stand for 1000 or 1024 by the version.
func parseGoogleConsole(in *input) ([]result.Run, error) {
	var rows []googleRow
	for _, line := range text.Lines(in.log()[googleConsoleHeader.FindStringIndex(in.log())[0]:]) {
		match := googleConsoleRow.FindStringSubmatch(line)
		if match == nil {
			continue
		}
		row := googleRow{name: match[1], unit: match[3], message: match[6],
			outcome: map[string]result.Outcome{"ERROR OCCURRED": result.Failed, "SKIPPED": result.Skipped}[match[5]]}
		for i, key := range []string{"real_time", "cpu_time"} {
			if number, err := strconv.ParseFloat(match[2+2*i], 64); err == nil {
				row.figures = append(row.figures, googleFigure{key, number})
			}
		}
		rows = append(rows, row)
	}
	var b runBuilder
	markAggregates(rows)
	addGoogleRows(&b, rows)
	return b.appendTo(nil)
}

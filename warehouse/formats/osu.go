package formats

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"gatehouse/warehouse/formats/internal/gather"
	"gatehouse/warehouse/result"
	"gatehouse/warehouse/text"
)

var (
	osuTitle   = regexp.MustCompile(`(?i)^# OSU (.+?)(?: Test)?(?: v(\d[\w.-]*))?$`)
	osuHeading = regexp.MustCompile(`(?i)^ ?(?:(size|iterations|validation|MB/s|messages/s)(?: |$)|([^()]+)\(([^()]*)\))`)
	osuSetting = regexp.MustCompile(`(?i)(pairs|window size|datatype|window creation|synchronization|(?:sender|receiver) threads|processes in (?:sender|receiver)): ([\w/]+)`)
	osuBuffers = regexp.MustCompile(`\(([A-Z]{1,2})\).*\(([A-Z]{1,2})\)`)
	osuStartup = regexp.MustCompile(`^nprocs: (\d+),.* avg: ([\d.]+) ms`)
	osuMetrics = map[string]string{"avg_latency": "latency", "min_latency": "latency_min", "max_latency": "latency_max",
		"p50_tail_lat": "latency_p50", "p90_tail_lat": "latency_p90", "p95_tail_lat": "latency_p95", "p99_tail_lat": "latency_p99",
		"bi_bandwidth": "bandwidth", "mb_s": "bandwidth", "messages_s": "message_rate", "overall": "time", "compute": "compute_time"}
)

func isOSU(in *input) bool { return in.hasFolded("# OSU ") }

type osuColumn struct{ metric, unit string } // no unit: the size, a count or the check

// osuTest is one program's output. It has a table for each data type.
type osuTest struct {
	setup     *gather.Setup
	benchmark string
	params    result.Params
	columns   []osuColumn
	rows      int
	cut       bool
	crash     gather.Crash
}

func parseOSU(in *input) ([]result.Run, error) {
	var (
		runs gather.Runs
		t    *osuTest
	)
	for number, line := range text.Lines(in.log()) {
		line = strings.Join(strings.Fields(line), " ")
		if strings.HasPrefix(line, "Overall(") { // osu_ibarrier's headings have no mark
			line = "# " + line
		}
		if !strings.HasPrefix(line, "#") {
			if t != nil {
				t.readRow(line)
			}
			continue
		}
		if match := osuTitle.FindStringSubmatch(line); match != nil {
			t.finish()
			about := result.Run{}
			if match[2] != "" {
				about.Environment = map[string]string{"osu": match[2]}
			}
			t = &osuTest{setup: runs.On(about), benchmark: "osu/" + strings.TrimPrefix(gather.Word(match[1]), "mpi_"), params: result.Params{}}
		} else if t != nil && !t.readComment(strings.TrimSpace(line[1:])) && t.columns == nil {
			in.warn(text.Errorf(number, "cannot read the headings %.80q", line))
		}
	}
	t.finish()
	return runs.List(in.warn), nil
}

// readComment reports false for headings that it cannot read.
func (t *osuTest) readComment(comment string) bool {
	if lower := strings.ToLower(comment); strings.HasPrefix(lower, "size ") || strings.HasPrefix(lower, "avg latency") || strings.HasPrefix(lower, "overall(") {
		t.columns = osuColumns(comment)
		return t.columns != nil
	}
	t.params = maps.Clone(t.params)
	for _, match := range osuSetting.FindAllStringSubmatch(comment, 4) {
		name := strings.NewReplacer("datatype", "type", "window_size", "window").Replace(gather.Word(match[1]))
		// Versions before 7 used MPI_CHAR without saying so.
		t.params[name] = match[2]
		if match[2] == "MPI_CHAR" {
			delete(t.params, name)
		}
	}
	if match := osuBuffers.FindStringSubmatch(comment); match != nil {
		t.params["buffers"] = match[1] + "-" + match[2]
	}
	return true
}

func osuColumns(headings string) (columns []osuColumn) {
	const mostColumns = 32
	for headings != "" {
		match := osuHeading.FindStringSubmatch(headings)
		if match == nil || len(columns) == mostColumns {
			return nil
		}
		headings = headings[len(match[0]):]
		word, unit := gather.Word(match[1]+match[2]), strings.ToLower(match[3])
		if strings.Contains(match[1], "/") {
			unit = strings.ToLower(match[1])
		}
		columns = append(columns, osuColumn{cmp.Or(osuMetrics[word], word), unit})
	}
	return columns
}

func (t *osuTest) readRow(line string) {
	if match := osuStartup.FindStringSubmatch(line); match != nil {
		mean, _ := gather.Number(match[2])
		t.setup.Case(t.benchmark, result.Params{"ranks": match[1]}).Judge("time", "ms", mean)
		t.rows++
		return
	}
	cells := strings.Fields(line)
	isCell := func(cell string) bool {
		_, isNumber := gather.Number(cell)
		return isNumber || slices.Contains([]string{"Pass", "Fail", "nan", "-nan", "inf"}, cell)
	}
	switch {
	case len(cells) == 0:
	case t.columns == nil || slices.ContainsFunc(cells, func(cell string) bool { return !isCell(cell) }):
		t.crash.Read(line)
	case len(cells) < len(t.columns) || t.lostDigits(cells):
		t.cut = true
	case len(cells) == len(t.columns):
		t.rows++
		t.record(cells)
	}
}

// lostDigits reports whether the row ends within a figure, which always has two decimals or more.
func (t *osuTest) lostDigits(cells []string) bool {
	last := len(t.columns) - 1
	_, decimals, _ := strings.Cut(cells[last], ".")
	_, isNumber := gather.Number(cells[last])
	return isNumber && t.columns[last].unit != "" && len(decimals) < 2
}

func (t *osuTest) record(cells []string) {
	params := t.params
	if t.columns[0].metric == "size" {
		params = gather.With(params, "size", cells[0])
	}
	c, judged := t.setup.Case(t.benchmark, params), ""
	if slices.Contains(cells, "Fail") {
		c.Outcome, c.Message = result.Wrong, "the data check failed"
	}
	for i, column := range t.columns {
		switch value, ok := gather.Number(cells[i]); {
		case column.unit == "":
		case judged == "":
			judged = column.metric
			c.Judge(judged, column.unit, value)
		case ok:
			c.Show(column.metric, column.unit, value, judged)
		}
	}
}

func (t *osuTest) finish() {
	if t == nil || t.rows > 0 && !t.cut && t.crash == "" {
		return
	}
	message := "the table has no rows"
	if t.cut {
		message = "a row is cut off"
	}
	column := osuColumn{"latency", "s"}
	if i := slices.IndexFunc(t.columns, func(c osuColumn) bool { return c.unit != "" }); i >= 0 {
		column = t.columns[i]
	}
	t.setup.Case(t.benchmark, t.params).Failing(t.crash.Or(message)).Absent(column.metric, column.unit)
}

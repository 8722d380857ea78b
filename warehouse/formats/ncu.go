package formats

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gatehouse/warehouse/formats/internal/gather"
	"gatehouse/warehouse/formats/internal/table"
	"gatehouse/warehouse/result"
	"gatehouse/warehouse/text"
)

// toolNumbers reads a column of a tool's table, in which "1,234" is a whole number unless other cells say otherwise.
func toolNumbers(t *table.Table, at int) (table.Numbers, error) {
	numbers, err := t.Numbers(at)
	if err != nil && t.UsualDecimal() != "" {
		t.Decimal = t.UsualDecimal()
		return t.Numbers(at)
	}
	return numbers, err
}

// kernelName shortens the name of a template that runs to pages, and keeps it apart from the others.
func kernelName(name string) string {
	const longest = 400
	if len(name) <= longest {
		return name
	}
	return fmt.Sprintf("%s…%.4x", strings.ToValidUTF8(name[:longest], ""), sha256.Sum256([]byte(name)))
}

// isNCUHeader accepts the details page, which has a row for each metric, and the raw page, which has a column for each.
func isNCUHeader(columns []string) bool {
	return slices.Contains(columns, "kernel name") && (slices.Contains(columns, "metric unit") ||
		slices.Contains(columns, "process id") && slices.ContainsFunc(columns, func(column string) bool { return strings.Contains(column, "__") }))
}

func isNCU(in *input) bool {
	if !in.hasFolded("Kernel Name") {
		return false
	}
	t := in.table(isNCUHeader)
	return t != nil && !hasStatedColumn(in, t)
}

// ncuKernels gathers each kernel's metrics, with a sample for each launch.
type ncuKernels struct {
	names   []string
	metrics map[string][]*result.Result // by kernel
	byName  map[[2]string]*result.Result
}

func parseNCU(in *input) ([]result.Run, error) {
	t := in.table(isNCUHeader)
	t.ByTool, t.Decimal = true, string(in.layout.Decimal)
	// The program's own output, and ncu's messages, stand between the tables of a log.
	isRow := func(line string) bool {
		return strings.Count(line, string(cmp.Or(t.Delimiter(), ','))) >= min(len(t.Titles)-1, 10)
	}
	t.KeepLines(isRow)
	if err := t.ReadRows(func(error) {}); err != nil {
		return nil, err
	}
	kernels := ncuKernels{metrics: map[string][]*result.Result{}, byName: map[[2]string]*result.Result{}}
	read := kernels.readRaw
	if t.Index("metric unit") >= 0 {
		read = kernels.readDetails
	}
	if err := read(t); err != nil {
		return nil, err
	}
	if len(kernels.names) == 0 && len(t.Rows) > 1 {
		return nil, text.Errorf(t.HeaderLine, "no row has a kernel's name, a metric and a number: keep the columns that ncu --csv writes")
	}
	var runs gather.Runs
	setup, timed := runs.On(result.Run{}), false
	for _, name := range kernels.names {
		c := setup.Case(cmp.Or(in.options.Benchmark, "ncu")+"/kernels", result.Params{"name": kernelName(name)})
		for _, res := range kernels.metrics[name] {
			recordNCUMetric(c, res)
			timed = timed || res.Metric == "time"
		}
	}
	if _, after, failed := strings.Cut(in.content, "==ERROR== "); failed {
		message, _, _ := strings.Cut(after, "\n")
		setup.FailSuite("ncu", message)
	} else if last := in.content[strings.LastIndexByte(in.content, '\n')+1:]; strings.HasPrefix(last, `"`) && (strings.Count(last, `"`)%2 == 1 || !isRow(last)) {
		setup.FailSuite("ncu", "the file is cut off")
	} else if !timed && !runs.Empty() {
		in.warn(errors.New("it has no durations, so nothing is judged: add gpu__time_duration.sum to ncu's --metrics"))
	}
	return runs.List(in.warn), nil
}

// recordNCUMetric takes the mean, since one kernel may be launched on inputs of several sizes.
func recordNCUMetric(c gather.Case, res *result.Result) {
	if res.Outcome != "" {
		c.Failing("ncu has no duration for it").Absent(res.Metric, "s")
		return
	}
	mean := 0.0
	for _, sample := range res.Samples {
		mean += sample
	}
	if mean /= float64(len(res.Samples)); res.Metric == "time" {
		c.Judge(res.Metric, res.Unit, mean, res.Samples...)
	} else {
		c.Show(res.Metric, res.Unit, mean, "time")
	}
}

func (k *ncuKernels) readDetails(t *table.Table) error {
	at := max(t.Index("metric value"), t.Index("average")) // the second with --print-summary
	if at < 0 {
		return text.Errorf(t.HeaderLine, `there is no column "Metric Value": keep the columns that ncu --csv writes`)
	}
	numbers, err := toolNumbers(t, at)
	if err != nil {
		return err
	}
	kernel, metric, unit := t.Index("kernel name"), t.Index("metric name"), t.Index("metric unit")
	for _, row := range t.Rows {
		value, ok := numbers.Of(row)
		k.add(row.Cell(kernel), row.Cell(metric), row.Cell(unit), value, ok)
	}
	return nil
}

func (k *ncuKernels) readRaw(t *table.Table) error {
	kernel := t.Index("kernel name")
	if len(t.Rows) > 0 && t.Rows[0].Cell(kernel) != "" {
		return text.Errorf(t.Rows[0].Line, "the row of units is missing: keep the second line that ncu --csv writes")
	}
	for at, metric := range t.Titles {
		if !strings.Contains(metric, "__") || strings.HasPrefix(metric, "device__") {
			continue
		}
		numbers, err := toolNumbers(t, at)
		if err != nil && ncuMetric(metric) == "time" {
			return err
		} else if err != nil {
			continue // a list or a version
		}
		unit := ""
		for _, row := range t.Rows {
			if value, ok := numbers.Of(row); row.Cell(kernel) == "" {
				unit = row.Cell(at)
			} else {
				k.add(row.Cell(kernel), metric, unit, value, ok)
			}
		}
	}
	return nil
}

func ncuMetric(name string) string {
	if name = gather.Word(name); name == "duration" || name == "gpu_time_duration_sum" || name == "gpu__time_duration_sum" {
		return "time"
	}
	return name
}

// ncuUnits spells ncu's units as result.ParseUnit knows them.
var ncuUnits = strings.NewReplacer("nsecond", "ns", "usecond", "us", "msecond", "ms")

// ncuHertz has the scales that ncu picks by the size of a frequency.
var ncuHertz = map[string]float64{"hz": 1, "khz": 1e3, "mhz": 1e6, "ghz": 1e9}

func (k *ncuKernels) add(kernel, name, unit string, value float64, isNumber bool) {
	metric := ncuMetric(name)
	if kernel == "" || metric == "" || !isNumber && metric != "time" {
		return // a rule's advice, or a setting in words
	}
	parsed := result.ParseUnit(ncuUnits.Replace(unit))
	if scale, ok := ncuHertz[gather.Word(parsed.Base)]; ok {
		parsed.Base, value = "Hz", value*scale
	}
	// "Memory Throughput" is both a rate and a share of the peak.
	if unit == "%" && !strings.Contains(metric, "pct") {
		metric += "_pct"
	}
	res := k.byName[[2]string{kernel, metric}]
	if res == nil {
		res = &result.Result{Series: result.Series{Metric: metric}, Unit: parsed.Base}
		if k.metrics[kernel] == nil {
			k.names = append(k.names, kernel)
		}
		k.byName[[2]string{kernel, metric}], k.metrics[kernel] = res, append(k.metrics[kernel], res)
	}
	if !isNumber || metric == "time" && parsed.Base != "s" {
		res.Outcome = result.Failed
	} else if res.Unit == parsed.Base {
		res.Samples = append(res.Samples, parsed.ToBase(value))
	}
}

package formats

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"gatehouse/warehouse/formats/internal/gather"
	"gatehouse/warehouse/formats/internal/jsontree"
	"gatehouse/warehouse/result"
	"gatehouse/warehouse/text"
)

var (
	nvbandwidthDevice  = regexp.MustCompile(`^(?:Process +\d+ \((\S+)\): device |Device )?\d+: (.+?)(?: \(([[:xdigit:]:]+)\))?(?:: \((\S+)\))?$`)
	nvbandwidthStart   = regexp.MustCompile(`^(Running|Waiving) (\w+)\.$`)
	nvbandwidthCaption = regexp.MustCompile(`(?:((?:Read|Write)\d) bandwidth )?\((GB/s|ns)\)$|^Bisect benchmarking`)
)

func isNVBandwidthRecord(v jsontree.Value) bool {
	return v.Get("nvbandwidth").Kind() == jsontree.Object
}

func isNVBandwidth(in *input) bool {
	return in.hasFolded("nvbandwidth Version:") || in.has(`"nvbandwidth"`) && in.hasRecord(isNVBandwidthRecord) ||
		in.has("GPU(column)") && in.has("Running ") && in.has("SUM ")
}

// nvbandwidthMatrix is a test case's figures, by the devices at both ends.
type nvbandwidthMatrix struct {
	test, caption string
	columns       int
	rows          [][]string
}

func parseNVBandwidth(in *input) ([]result.Run, error) {
	if in.hasRecord(isNVBandwidthRecord) {
		return recordFormat{"nvbandwidth", isNVBandwidthRecord, addNVBandwidthRecord, nvbandwidthHardware}.read(in)
	}
	log := nvbandwidthLog{about: result.Run{Environment: map[string]string{}}}
	for _, line := range text.Lines(in.log()) {
		log.read(strings.TrimSpace(line))
	}
	log.finishTest()
	if log.runs.Empty() {
		log.runs.On(log.about).FailSuite("nvbandwidth", log.crash.Or("the log ends before the first test case"))
	}
	return log.runs.List(in.warn), nil
}

type nvbandwidthLog struct {
	runs   gather.Runs
	about  result.Run
	setup  *gather.Setup // from the first test case on
	matrix nvbandwidthMatrix
	summed bool
	crash  gather.Crash
}

func (l *nvbandwidthLog) read(line string) {
	label, value, _ := strings.Cut(line, ": ")
	cells := strings.Fields(line)
	if match := nvbandwidthStart.FindStringSubmatch(line); match != nil {
		l.finishTest()
		if l.setup == nil {
			l.setup = l.runs.On(l.about)
		}
		l.matrix.test = match[2]
		if match[1] == "Waiving" {
			l.matrix.fail(l.setup, result.Skipped, "the test case was waived")
			l.matrix = nvbandwidthMatrix{}
		}
		return
	}
	switch {
	case len(cells) == 0:
	case strings.EqualFold(label, "nvbandwidth Version"):
		l.finishTest()
		l.about, l.setup = result.Run{Environment: map[string]string{"nvbandwidth": value}}, nil
	case l.setup == nil:
		describeNVBandwidth(&l.about, label, value)
		if strings.HasPrefix(line, "Device ") || strings.HasPrefix(line, "Process ") {
			addNVBandwidthDevice(&l.about, line)
		}
		l.crash.Read(line)
	case cells[0] == "SUM" && len(l.matrix.rows) > 0:
		l.matrix.record(l.setup)
		l.matrix, l.summed = nvbandwidthMatrix{test: l.matrix.test}, true
	case l.matrix.test != "" && nvbandwidthCaption.MatchString(line):
		l.matrix, l.summed = nvbandwidthMatrix{test: l.matrix.test, caption: line}, false
	case l.matrix.caption != "" && isNVBandwidthCell(cells[len(cells)-1]) && cells[0][0] >= '0' && cells[0][0] <= '9':
		if l.matrix.columns == 0 {
			l.matrix.columns = len(cells)
		} else if len(cells) > l.matrix.columns {
			l.matrix.rows = append(l.matrix.rows, cells[len(cells)-l.matrix.columns:])
		}
	case strings.EqualFold(label, "error"):
		l.crash = gather.Crash(line)
	default:
		l.crash.Read(line)
	}
}

func isNVBandwidthCell(cell string) bool {
	_, ok := gather.Number(cell)
	return ok || cell == "N/A"
}

func (l *nvbandwidthLog) finishTest() {
	if l.matrix.test != "" && !l.summed {
		l.matrix.fail(l.setup, "", l.crash.Or("the test case has no complete result"))
	}
	if l.matrix.test != "" {
		l.crash = ""
	}
	l.matrix, l.summed = nvbandwidthMatrix{}, false
}

func describeNVBandwidth(about *result.Run, label, value string) {
	if code, err := strconv.Atoi(value); err == nil && label == "CUDA Runtime Version" {
		about.Environment["cuda"] = fmt.Sprintf("%d.%d", code/1000, code%1000/10)
	} else if label == "Driver Version" {
		about.Environment["driver"] = value
	} else if label == "version" {
		about.Environment["nvbandwidth"] = value
	}
}

func addNVBandwidthDevice(about *result.Run, line string) {
	if match := nvbandwidthDevice.FindStringSubmatch(line); match != nil {
		about.Devices = append(about.Devices, result.Device{Model: match[2], ID: match[3], Host: match[1] + match[4]})
		about.Host = about.Devices[0].Host
	}
}

func nvbandwidthHardware(record jsontree.Value) []result.Run {
	record, about := record.Get("nvbandwidth"), result.Run{Environment: map[string]string{}}
	for key, value := range record.Fields() {
		describeNVBandwidth(&about, key, value.Text())
	}
	for _, device := range record.Get("GPU Device list").Items() {
		addNVBandwidthDevice(&about, device.Text())
	}
	return []result.Run{about}
}

func addNVBandwidthRecord(runs *gather.Runs, record jsontree.Value) error {
	setup := runs.On(nvbandwidthHardware(record)[0])
	record = record.Get("nvbandwidth")
	failure := record.Get("error").Text()
	for _, test := range record.Get("testcases").Items() {
		matrix := nvbandwidthMatrix{test: test.Get("name").Text(), caption: test.Get("bandwidth_description").Text()}
		for _, row := range test.Get("bandwidth_matrix").Items() {
			var cells []string
			for _, cell := range row.Items() {
				cells = append(cells, cell.Text())
			}
			matrix.rows = append(matrix.rows, cells)
		}
		switch status := test.Get("status").Text(); {
		case status == "Waived":
			matrix.fail(setup, result.Skipped, "the test case was waived")
		case status != "Passed" || len(matrix.rows) == 0:
			matrix.fail(setup, "", cmp.Or(test.Get("error").Text(), failure, fmt.Sprintf("the test case has the status %q", status)))
		default:
			// A case with a matrix for each direction and one for their total has them one below the other.
			if third := len(matrix.rows) / 3; strings.Contains(matrix.caption, "Total bandwidth") && third*3 == len(matrix.rows) {
				matrix.rows = matrix.rows[2*third:]
			}
			matrix.record(setup)
		}
	}
	if failure != "" {
		setup.FailSuite("nvbandwidth", failure)
	}
	return nil
}

func (m nvbandwidthMatrix) metric() (metric, unit string) {
	if strings.HasSuffix(m.caption, "(ns)") || strings.Contains(m.test, "latency") {
		return "latency", "ns"
	}
	return "bandwidth", "GB/s"
}

func (m nvbandwidthMatrix) fail(setup *gather.Setup, outcome result.Outcome, message string) {
	c := setup.Case("nvbandwidth/"+m.test, nil).Failing(message)
	c.Outcome = cmp.Or(outcome, c.Outcome)
	c.Absent(m.metric())
}

func (m nvbandwidthMatrix) record(setup *gather.Setup) {
	metric, unit := m.metric()
	direction := ""
	if match := nvbandwidthCaption.FindStringSubmatch(m.caption); match != nil {
		direction = strings.ToLower(match[1])
	}
	for row, cells := range m.rows {
		for column, cell := range cells {
			value, ok := gather.Number(cell)
			if !ok || value == 0 && row == column && len(m.rows) > 1 { // early versions print no N/A
				continue
			}
			c := setup.Case("nvbandwidth/"+m.test, result.Params{"row": strconv.Itoa(row), "column": strconv.Itoa(column)})
			if direction == "" {
				c.Judge(metric, unit, value)
			} else {
				c.Show(direction+"_"+metric, unit, value, metric)
			}
		}
	}
}

package nccl

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gatehouse/warehouse/result"
	"gatehouse/warehouse/text"
)

var (
	// Header matches a line that only nccl-tests prints.
	Header = regexp.MustCompile(`#\s+(nThread\s+\d+\s+nGpus|Collective test starting:|size\s+count\s+type\s.*algbw)`)

	starting   = regexp.MustCompile(`^# Collective test starting: (?:\S*/)?(\w+?)(?:_perf\w*)?$`)
	command    = regexp.MustCompile(`\b(\w+)_perf(?:_mpi)?\b`)
	setting    = regexp.MustCompile(`(maxBytes|step:|agg iters:|graph:) (\d+)(\(factor\))?`)
	reducing   = regexp.MustCompile(`^# Reducing maxBytes to (\d+)`)
	rankLine   = regexp.MustCompile(`^# +Rank +\d+ +(?:Group +(\d+) +)?Pid +\d+ on +(\S+) device +\d+ \[([^\]]*)\] *(.*)`)
	columnLine = regexp.MustCompile(`^# +size +count +type .*\S +algbw +busbw +\S`)
	trailer    = regexp.MustCompile(`^# Out of bounds values *: *(\d+)`)
	failure    = regexp.MustCompile(`Test (?:NCCL|CUDA|HIP) failure.*|Test timeout.*|Test failure.*`)
	chatter    = regexp.MustCompile(`\S+:\d+:\d+ \[\d+\] .*NCCL (?:INFO|WARN).*|[NR]CCL version .*`)
	library    = regexp.MustCompile(`nccl-library=(\d+)|NCCL version (\d+\.\d+\.\d+)(?:\S*?\+cuda([\d.]+))?`)
)

// test is one execution of one nccl-tests program.
type test struct {
	line        int
	collective  string // if the log names it
	command     string // the program last mentioned above the test
	hasSettings bool
	settings    result.Params
	maxBytes    int64
	next        func(size int64) int64
	devices     []result.Device
	groups      map[string]bool
	columns     []string
	rows        []Measurement
	partial     []string // a row that other output broke in two
	failure     string
	finished    bool
}

type logParser struct {
	tests       []*test
	current     *test
	lastCommand string
	environment map[string]string
	warn        func(error)
}

// ParseLog reads a log of one or more tests, and returns a run for each set of
// hardware in it.
func ParseLog(fileName, content string, warn func(error)) ([]result.Run, error) {
	p := logParser{environment: map[string]string{}, warn: warn}
	number := 0
	for line := range strings.Lines(content) {
		number++
		line = strings.Join(strings.Fields(text.WithoutLogPrefix(line)), " ")
		if err := p.read(number, line); err != nil {
			return nil, text.Errorf(number, "%w", err)
		}
	}
	return p.runs(fileName)
}

func (p *logParser) begin(line int) *test {
	p.current = &test{line: line, command: p.lastCommand, settings: result.Params{}, groups: map[string]bool{}}
	p.tests, p.lastCommand = append(p.tests, p.current), ""
	return p.current
}

func (p *logParser) read(number int, line string) error {
	if strings.Contains(line, "nccl-library") || strings.Contains(line, "NCCL version") {
		p.readVersions(line)
	}
	if strings.HasPrefix(line, "#") {
		p.readComment(number, line)
		return nil
	}
	if match := command.FindStringSubmatch(line); match != nil {
		p.lastCommand = match[1]
	}
	t := p.current
	if t == nil || t.finished {
		return nil
	}
	if message := failure.FindString(line); message != "" {
		if t.failure == "" {
			t.failure = message
		}
		return nil
	}
	if t.columns == nil {
		return nil
	}
	return p.readRow(number, t.withoutChatter(line))
}

func (p *logParser) readComment(number int, line string) {
	t := p.current
	if match := starting.FindStringSubmatch(line); match != nil {
		p.begin(number).collective = Collective(match[1])
		return
	}
	switch {
	case strings.HasPrefix(line, "# nThread "):
		if t == nil || t.hasSettings || t.columns != nil {
			t = p.begin(number)
		}
		t.readSettings(line)
	case columnLine.MatchString(line):
		if t == nil || t.finished {
			t = p.begin(number)
		}
		t.columns = strings.Fields(line[1:])
	case t != nil:
		t.readComment(line)
	}
}

func (t *test) readSettings(line string) {
	t.hasSettings = true
	for _, match := range setting.FindAllStringSubmatch(line, -1) {
		value, _ := strconv.ParseInt(match[2], 10, 64)
		switch {
		case match[1] == "maxBytes":
			t.maxBytes = value
		case match[1] == "step:" && match[3] != "":
			t.next = func(size int64) int64 { return size * value }
		case match[1] == "step:":
			t.next = func(size int64) int64 { return size + value }
		case match[1] == "agg iters:" && value > 1:
			t.settings["aggregated"] = match[2]
		case match[1] == "graph:" && value > 0:
			t.settings["graph_launches"] = match[2]
		}
	}
}

func (t *test) readComment(line string) {
	if match := rankLine.FindStringSubmatch(line); match != nil {
		t.devices = append(t.devices, result.Device{Host: match[2], ID: match[3], Model: match[4]})
		t.groups[match[1]] = true
	} else if match := reducing.FindStringSubmatch(line); match != nil {
		t.maxBytes, _ = strconv.ParseInt(match[1], 10, 64)
	} else if match := trailer.FindStringSubmatch(line); match != nil {
		t.finished = true
		if match[1] != "0" {
			t.failCheck()
		}
	} else if strings.HasPrefix(line, "# Blocking Enabled") {
		t.settings["blocking"] = "true"
	}
}

// failCheck marks every size as wrong, unless the rows say which were.
func (t *test) failCheck() {
	if slices.ContainsFunc(t.rows, func(m Measurement) bool { return m.Wrong != "" }) {
		return
	}
	for i := range t.rows {
		t.rows[i].Wrong = "the data check failed, and this version of nccl-tests does not say at which size"
	}
}

// withoutChatter cuts off NCCL's own messages. They start with the host's
// name, and can follow a cell with no space between.
func (t *test) withoutChatter(line string) string {
	if !strings.Contains(line, "CCL ") {
		return line
	}
	span := chatter.FindStringIndex(line)
	if span == nil {
		return line
	}
	word, _, _ := strings.Cut(line[span[0]:], ":")
	for _, device := range t.devices {
		if cell, ok := strings.CutSuffix(word, device.Host); ok {
			return line[:span[0]] + cell
		}
	}
	return line[:span[0]]
}

func (p *logParser) readRow(number int, line string) error {
	t, cells := p.current, strings.Fields(line)
	switch {
	case rowStart.MatchString(line):
		if t.partial != nil {
			p.warn(text.Errorf(number, "left out the incomplete row for size %s above this line", t.partial[0]))
		}
	case t.partial != nil && len(cells) > 0 && figure.MatchString(cells[0]):
		cells = append(t.partial, cells...)
	default:
		return nil
	}
	halves, err := parseRow(t.columns, cells)
	t.partial = nil
	if errors.Is(err, errShortRow) {
		t.partial = cells
		return nil
	}
	t.rows = append(t.rows, halves...)
	return err
}

func (p *logParser) readVersions(line string) {
	match := library.FindStringSubmatch(line)
	if match == nil {
		return
	}
	p.environment["nccl"] = match[2]
	if code, err := strconv.Atoi(match[1]); err == nil {
		major := 10000
		if code < major { // the encoding up to NCCL 2.8
			major = 1000
		}
		p.environment["nccl"] = fmt.Sprintf("%d.%d.%d", code/major, code%major/100, code%100)
	}
	if match[3] != "" {
		p.environment["cuda"] = match[3]
	}
}

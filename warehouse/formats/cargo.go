package formats

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"gatehouse/warehouse/result"
	"gatehouse/warehouse/text"
)

const cargoFigure = `(\d[\d,.]*(?:e[-+]?\d+)?) +(\S+?)`

var (
	// Criterion prints the estimate between its bounds, and nothing after them.
	criterionInterval = regexp.MustCompile(`^(.*?)\s*\b(time|thrpt): +\[ *` + cargoFigure + ` +` + cargoFigure + ` +` + cargoFigure + ` *\]\s*$`)
	criterionProgress = regexp.MustCompile(`^Benchmarking (.+): (?:Warming up|Collecting \d|Analyzing)`)
	libtestStart      = regexp.MustCompile(`^test (.+?) +\.\.\.(?: +(.*))?$`)
	libtestFigures    = regexp.MustCompile(`bench: +` + cargoFigure + `(?:/iter)? \(\+/- [\d,.]+\)(?: = ([\d,]+) MB/s)?`)
	cargoTarget       = regexp.MustCompile(`^\s*Running .*/deps/(\w+)-[0-9a-f]+`)
	cargoFailure      = regexp.MustCompile(`^error: (?:bench failed|could not compile)`)
	cargoCutOff       = regexp.MustCompile(`\b(?:time|thrpt|change): +\[[^\]]*$|^test \S*$`)
	rustPanic         = regexp.MustCompile(`^thread '.*panicked at`)
)

func isCargoBench(in *input) bool {
	if !in.has("time: ", "bench: ", "Benchmarking ", "error: bench failed") {
		return false
	}
	for _, line := range text.Lines(in.log()) {
		if strings.Contains(line, "time: ") && strings.Contains(line, "[") && criterionInterval.MatchString(line) ||
			(strings.HasPrefix(line, "test ") || strings.HasPrefix(line, "bench: ")) && libtestFigures.MatchString(line) ||
			criterionProgress.MatchString(line) || strings.HasPrefix(line, "error: bench failed") {
			return true
		}
	}
	return false
}

// cargoReader reads what Criterion and libtest print.
type cargoReader struct {
	runBuilder
	target   string            // the program that is running
	targets  map[string]string // the first that had each benchmark
	previous string            // the last line, which holds a long name
	running  string            // the benchmark that has started and has no result yet
	measured result.Series
	panic    string
	failed   bool
}

func parseCargoBench(in *input) ([]result.Run, error) {
	c := cargoReader{targets: map[string]string{}}
	for number, line := range text.Lines(text.WithoutChatter(in.log())) {
		c.read(line)
		if c.err != nil {
			return nil, text.Errorf(number, "%w", c.err)
		}
		c.previous = cmp.Or(strings.TrimSpace(line), c.previous)
	}
	if last := in.log()[strings.LastIndexByte(in.log(), '\n')+1:]; cargoCutOff.MatchString(last) && c.running == "" {
		c.failSuite("cargo bench", "the log is cut off")
	}
	c.interrupt()
	if c.panic != "" && !c.failed && !strings.Contains(in.log()[strings.LastIndex(in.log(), c.panic):], "time:") {
		c.failSuite("cargo bench", c.panic)
	}
	return c.appendTo(nil)
}

func (c *cargoReader) read(line string) {
	if match := libtestStart.FindStringSubmatch(line); match != nil {
		c.interrupt()
		c.running = match[1]
		switch {
		case match[2] == "ok", strings.HasPrefix(match[2], "ignored"):
			c.running = ""
		case match[2] == "FAILED":
			c.interrupt()
		}
	}
	if match := libtestFigures.FindStringSubmatch(line); match != nil && c.running != "" {
		c.addTime(c.running, match[1], match[2])
		if match[3] != "" {
			c.addRate(match[3], "MB/s")
		}
	} else if match := criterionInterval.FindStringSubmatch(line); match != nil && !strings.Contains(match[6], "%") {
		if match[2] == "thrpt" {
			c.addRate(match[5], match[6])
		} else {
			c.addTime(cmp.Or(c.running, strings.TrimSpace(match[1]), c.previous), match[5], match[6])
		}
	} else if match := criterionProgress.FindStringSubmatch(line); match != nil {
		if match[1] != c.running {
			c.interrupt()
		}
		c.running = match[1]
	} else if match := cargoTarget.FindStringSubmatch(line); match != nil {
		c.interrupt()
		c.target = match[1]
	} else if cargoFailure.MatchString(line) {
		c.interrupt()
		c.failSuite("cargo bench", cmp.Or(c.panic, line))
		c.failed = true
	} else if rustPanic.MatchString(line) {
		c.panic = line
	}
}

// seriesOf keeps a name that recurs in another program apart from the first.
func (c *cargoReader) seriesOf(name string) result.Series {
	series := result.Series{Benchmark: name, Metric: "time"}
	if first, seen := c.targets[name]; !seen {
		c.targets[name] = c.target
	} else if first != c.target {
		series.Params = result.Params{"target": c.target}
	}
	return series
}

func (c *cargoReader) interrupt() {
	if c.running != "" {
		c.add(result.Result{Series: c.seriesOf(c.running), Unit: "s", Outcome: result.Failed, Message: cmp.Or(c.panic, "it has no result")})
		c.running, c.failed = "", true
	}
}

func cargoNumber(written string) *float64 {
	if number, err := strconv.ParseFloat(strings.ReplaceAll(written, ",", ""), 64); err == nil {
		return &number
	}
	return nil
}

func (c *cargoReader) addTime(name, value, unit string) {
	res := rustResult(c.seriesOf(name), unit)
	res.Value, c.measured, c.running = cargoNumber(value), res.Series, ""
	c.add(res)
}

// rustResult takes the unit of one iteration's cost, which need not be a time, or that of a rate.
func rustResult(series result.Series, unit string) result.Result {
	series.Metric = "time"
	if result.ParseUnit(unit).Base != "s" {
		series.Metric = result.ParseUnit(unit).Base
	}
	if strings.Contains(unit, "/") {
		return result.Result{Series: series, Unit: unit}
	}
	return result.Result{Series: series, Unit: unit, Better: result.Lower}
}

func (c *cargoReader) addRate(value, unit string) {
	res := result.Result{Series: c.measured, Unit: unit, Value: cargoNumber(value), Restates: c.measured.Metric}
	res.Metric = "throughput"
	if result.ParseUnit(unit).Base == "B/s" {
		res.Metric = "bandwidth"
	}
	if c.measured.Benchmark != "" {
		c.add(res)
	}
}

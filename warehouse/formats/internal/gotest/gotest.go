// Package gotest finds what benchfmt passes over in the output of `go test -bench`:
// failures, and result lines that a benchmark's own printing broke in two.
package gotest

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gatehouse/warehouse/text"
)

// Log is the output, tidied.
type Log struct {
	Text     string // for benchfmt, with every line at its number
	Failures []Failure
}

// Failure is a benchmark that failed, was skipped or never finished.
type Failure struct {
	Package string
	Name    string // empty for a package that did not get through its benchmarks
	Message string
	Skipped bool
}

// benchfmt's scanner stops at a longer line.
const maxLineBytes = 60_000

var (
	verdict = regexp.MustCompile(`--- (FAIL|SKIP): (Benchmark\S*)`)
	// A name starts with a capital after "Benchmark", unlike Criterion's "Benchmarking".
	started = regexp.MustCompile(`^(Benchmark(?:[^\p{Ll}\s:,;]\S*)?)(?: *\t|$)`)
	marker  = regexp.MustCompile(`(?m)^(?:\s*--- (?:FAIL|SKIP): Benchmark|goos: \w+\ngoarch: )`)
)

// HasBenchmarks reports whether output has a benchmark's result or failure, or the lines that precede them.
func HasBenchmarks(output string) bool {
	for _, line := range text.Lines(output) {
		if name, rest := cutField(line); strings.HasPrefix(name, "Benchmark") && areFigures(rest) {
			return true
		}
	}
	return (strings.Contains(output, "--- ") || strings.Contains(output, "goos: ")) && marker.MatchString(output)
}

func cutField(line string) (field, rest string) {
	if end := strings.IndexAny(line, " \t"); end >= 0 {
		return line[:end], line[end:]
	}
	return line, ""
}

// areFigures accepts an iteration count, then pairs of a value and a unit.
func areFigures(rest string) bool {
	count := 0
	for field := range strings.FieldsSeq(rest) {
		if count++; count == 1 && strings.Trim(field, "0123456789") != "" {
			return false
		}
		if count%2 == 0 || count > 1 && field[0] <= '9' {
			if _, err := strconv.ParseFloat(field, 64); (err == nil) != (count%2 == 0) {
				return false
			}
		}
	}
	return count >= 3 && count%2 == 1
}

type outputCleaner struct {
	Log
	pkg       string
	running   string // the benchmark that has started and has no result yet
	said      string // what was last logged or panicked with
	explained bool   // whether a benchmark of this package has failed
	placed    int    // how many of the failures are of earlier packages
}

// Tidy reads the output of any number of packages.
func Tidy(output string) Log {
	var t outputCleaner
	var tidied strings.Builder
	tidied.Grow(len(output))
	previous := ""
	for line := range strings.Lines(output) {
		line, whole := strings.CutSuffix(line, "\n")
		if len(line) > maxLineBytes {
			line = ""
		} else if !whole {
			line = withoutCutFigures(line, previous)
		}
		previous = line
		tidied.WriteString(t.read(line))
		tidied.WriteByte('\n')
	}
	t.interrupt("the output ends before its result")
	t.Text = tidied.String()
	return t.Log
}

// withoutCutFigures leaves only the name on a last line that stops within its figures or a unit.
func withoutCutFigures(line, previous string) string {
	name, rest := cutField(line)
	last := line[strings.LastIndexAny(line, " \t")+1:]
	units := append(strings.Fields(previous), "ns/op", "MB/s", "B/op", "allocs/op")
	partUnit := last != "" && !slices.Contains(units, last) && slices.ContainsFunc(units, func(unit string) bool { return strings.HasPrefix(unit, last) })
	if figures := strings.TrimSpace(rest); strings.HasPrefix(name, "Benchmark") && (figures == "" || figures[0] <= '9') && (partUnit || !areFigures(rest)) {
		return name
	}
	return line
}

// read returns the line as benchfmt should see it.
func (t *outputCleaner) read(line string) string {
	first, rest := cutField(line)
	switch {
	case strings.HasPrefix(first, "Benchmark") && areFigures(rest):
		t.running, t.said = "", ""
		return line
	case strings.Contains(line, "--- ") && verdict.MatchString(line):
		match := verdict.FindStringSubmatch(line)
		t.fail(match[2], match[1] == "SKIP")
	case strings.HasPrefix(first, "Benchmark"):
		if match := started.FindStringSubmatch(line); match != nil {
			t.running, t.said = match[1], ""
		}
	case t.running != "" && strings.Contains(line, "/op") && areFigures(line):
		line, t.running = t.running+" "+line, ""
		return line
	case first == "PASS":
		t.running = ""
	case first == "ok" && strings.Contains(rest, "\t"):
		t.endPackage(rest)
	case first == "FAIL" && strings.HasPrefix(rest, "\t"):
		t.interrupt(cmp.Or(t.said, "its package failed while it ran"))
		if !t.explained {
			t.Failures = append(t.Failures, Failure{Message: strings.Join(strings.Fields(line+" "+t.said), " ")})
		}
		t.endPackage(rest)
	case first == "panic:", first == "signal:", strings.HasPrefix(line, "fatal error: "):
		t.said = cmp.Or(t.said, line)
	case first == "" && t.running != "" && strings.Contains(rest, ".go:") && !strings.HasPrefix(rest, "\t"):
		t.said = strings.TrimSpace(rest)
	case first == "pkg:":
		t.place(strings.TrimSpace(rest))
		return "pkg: " + t.pkg
	default:
		return strings.TrimRight(line, " \t")
	}
	return ""
}

func (t *outputCleaner) fail(name string, skipped bool) {
	// A parent fails with its child, and has no result of its own.
	if last := len(t.Failures) - 1; last < 0 || t.Failures[last].Package != t.pkg || !strings.HasPrefix(t.Failures[last].Name, name+"/") {
		t.Failures = append(t.Failures, Failure{t.pkg, name, t.said, skipped})
	}
	t.running, t.said, t.explained = "", "", t.explained || !skipped
}

// place names the package. The line "pkg:" comes only with the first benchmark that works, if at all.
func (t *outputCleaner) place(pkg string) {
	for t.pkg = pkg; t.placed < len(t.Failures); t.placed++ {
		t.Failures[t.placed].Package = cmp.Or(t.Failures[t.placed].Package, pkg)
	}
}

func (t *outputCleaner) endPackage(summary string) {
	if pkg, _ := cutField(strings.TrimSpace(summary)); pkg != "command-line-arguments" {
		t.place(pkg)
	}
	t.pkg, t.running, t.said, t.explained, t.placed = "", "", "", false, len(t.Failures)
}

// interrupt fails the running benchmark, and with it those that never got their turn.
func (t *outputCleaner) interrupt(why string) {
	if t.running != "" {
		t.said = cmp.Or(t.said, why)
		t.Failures = append(t.Failures, Failure{Package: t.pkg, Name: t.running, Message: t.said}, Failure{Message: t.running + ": " + t.said})
		t.running, t.explained = "", true
	}
}

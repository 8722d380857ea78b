package formats

import (
	"regexp"
	"strings"

	"gatehouse/warehouse/text"
)

// opening is the first line of a tool that prints its results, and a word in it that is quick to look for.
type opening struct {
	marks []string
	line  *regexp.Regexp
}

var openings = []opening{
	{[]string{"nThread"}, regexp.MustCompile(`^# *(?:nThread |Collective test starting|[nr]ccl-tests version)`)},
	{[]string{"Dual-port"}, regexp.MustCompile(`^\s*(?:RDMA_|Send|Atomic).* (?:BW|Latency) (?:Multicast )?Test\s*$`)},
	{[]string{"nvbandwidth Version"}, regexp.MustCompile(`^nvbandwidth Version:`)},
	{[]string{"# OSU "}, regexp.MustCompile(`^# OSU `)},
	{[]string{"t/s |"}, regexp.MustCompile(`^\| *model .*t/s \|`)},
	{[]string{"goos: "}, regexp.MustCompile(`^goos: `)},
	{[]string{"bench: ", "Benchmarking "}, regexp.MustCompile(`^running \d+ tests?$|^Benchmarking .+: Warming up|^test .* \.\.\. bench: `)},
	{[]string{"Iterations"}, regexp.MustCompile(`^Run on \(\d+ X |^Benchmark +Time +CPU +Iterations`)},
}

// resultLine matches the rows and closing lines of those tools.
var resultLine = regexp.MustCompile(`^\s*(?:[\d#|]|-----|SUM |Benchmark|BM_|test |ok\s|FAIL|PASS)|time: +\[`)

// sections parts a log that holds the output of several tools, as that of a script which checks a node does.
// Each part has its own tool's lines at their numbers, and empty lines for the others. Any other file has no parts.
func sections(in *input) []string {
	var present []opening
	for _, o := range openings {
		if in.has(o.marks...) {
			present = append(present, o)
		}
	}
	if len(present) < 2 || in.layout.Files != "" {
		return nil
	}
	type section struct{ tool, preamble, start int }
	var (
		found        []section
		at, preamble int
	)
	for line := range strings.Lines(in.content) {
		bare := strings.TrimSuffix(text.WithoutLogPrefix(line), "\n")
		bare = bare[:min(len(bare), 400)]
		for tool, o := range present {
			if (len(found) == 0 || found[len(found)-1].tool != tool) && o.line.MatchString(bare) {
				found = append(found, section{tool, preamble * min(len(found), 1), at})
			}
		}
		at += len(line)
		if resultLine.MatchString(bare) {
			preamble = at
		}
	}
	if len(found) < 2 {
		return nil
	}
	// What stands between two tools' results may be the crash of one or the command line of the next, so both get it.
	parts, ends := make([]strings.Builder, len(present)), make([]int, len(present))
	for i, s := range found {
		from, to := max(s.preamble, ends[s.tool]), len(in.content)
		if i+1 < len(found) {
			to = found[i+1].start
		}
		parts[s.tool].WriteString(strings.Repeat("\n", strings.Count(in.content[ends[s.tool]:from], "\n")))
		parts[s.tool].WriteString(in.content[from:to])
		ends[s.tool] = to
	}
	var contents []string
	for i := range parts {
		if ends[i] > 0 {
			contents = append(contents, parts[i].String())
		}
	}
	return contents
}

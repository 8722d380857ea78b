package text

import (
	"iter"
	"regexp"
	"slices"
	"strings"
)

const (
	clock = `\d\d:\d\d:\d\d(?:[.,]\d+)?`
	// `gh run view --log` puts the job and the step before the time, and GitLab its stream after it.
	ciStamp = `(?:[^\t]+\t[^\t]+\t)?\d{4}-\d\d-\d\dT` + clock + `Z(?: \d\d[OE][ +]| |$)` +
		`|\[?\d{4}-\d\d-\d\d[T ]` + clock + `(?:Z|[+-]\d\d:?\d\d)?\]?(?: |$)` +
		`|\[` + clock + `\](?: |$)|` + clock + `(?:  ?|$)`
	// The labels of srun, Open MPI, MPICH and torchrun.
	rankLabel = `\s*\d+:(?: |$)|\[\d+,\d+\]<std(?:out|err)>: ?|\[\d+\] |\[(?:rank|default)\d+\]: ?`
)

var logPrefix = regexp.MustCompile(`^(?:` + ciStamp + `)?(?:` + rankLabel + `){0,2}`)

// WithoutLogPrefix removes what CI systems and job launchers put before a program's line.
func WithoutLogPrefix(line string) string {
	if !mayHavePrefix(line) {
		return line
	}
	return line[len(logPrefix.FindString(line[:min(len(line), 400)])):]
}

// mayHavePrefix spares most lines the regular expression.
func mayHavePrefix(line string) bool {
	rest := strings.TrimLeft(line, " \t")
	if afterDigits := strings.TrimLeft(rest, "0123456789"); len(afterDigits) < len(rest) && afterDigits != "" && (afterDigits[0] == ':' || afterDigits[0] == '-') {
		return true
	}
	return strings.HasPrefix(line, "[") || strings.Contains(line, "\t20") && strings.Contains(line, "Z")
}

// WithoutLogPrefixes is WithoutLogPrefix for each line of content.
func WithoutLogPrefixes(content string) string {
	var cleaned strings.Builder
	copied, at := 0, 0
	for line := range strings.SplitSeq(content, "\n") {
		if prefix := len(line) - len(WithoutLogPrefix(line)); prefix > 0 {
			cleaned.WriteString(content[copied:at])
			copied = at + prefix
		}
		at += len(line) + 1
	}
	if copied == 0 {
		return content
	}
	cleaned.WriteString(content[copied:])
	return cleaned.String()
}

// The messages of NCCL, UCX, Open MPI, Slurm and GitHub's runner.
var (
	chatter      = regexp.MustCompile(`^(?:[^,;|\t]*?)\b[NR]CCL (?:INFO|WARN|version) |^\[[\d.]+\] \[\S+ *:\d+\].* UCX +[A-Z]+ |^\[[\w.-]+:\d+\] |^(?:srun|slurmstepd|mpirun|mpiexec): |^##\[\w+\]`)
	chatterMarks = []string{"CCL ", "] ", "srun: ", "slurmstepd: ", "mpirun: ", "mpiexec: ", "##["}

	processLabel = regexp.MustCompile(`\S:\d+[:\]]`)
	// valueCell leaves out the numbers of a list such as "tasks 0,1,2".
	valueCell = regexp.MustCompile(`(?i)\D[,;|\t] *(?:[-+]?\d[\d.,e+-]*|failed|oom|wrong|timeout|skipped) *(?:[,;|\t]|\s*$)`)
)

// isChatter spares a table's row whose benchmark is only named like a message.
func isChatter(line string) bool {
	return chatter.MatchString(line) && (processLabel.MatchString(line) || !valueCell.MatchString(line))
}

// WithoutChatter empties the lines that communication libraries and launchers print among a program's own.
func WithoutChatter(content string) string {
	marked := func(s string) bool {
		return slices.ContainsFunc(chatterMarks, func(mark string) bool { return strings.Contains(s, mark) })
	}
	if !marked(content) {
		return content
	}
	var kept strings.Builder
	kept.Grow(len(content))
	for line := range strings.Lines(content) {
		// A cell or a string may quote such a message.
		if start, _, _ := strings.Cut(line[:min(len(line), 200)], `"`); !marked(start) || !isChatter(start) {
			kept.WriteString(line)
		} else if strings.HasSuffix(line, "\n") {
			kept.WriteByte('\n')
		}
	}
	return kept.String()
}

// Lines lists content's lines without their ends, with their numbers from 1.
func Lines(content string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		number := 0
		for line := range strings.Lines(content) {
			if number++; !yield(number, strings.TrimSuffix(line, "\n")) {
				return
			}
		}
	}
}

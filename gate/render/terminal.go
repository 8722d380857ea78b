package render

import (
	"strconv"
	"strings"

	"github.com/jedib0t/go-pretty/v6/text"
)

const (
	gutter = "  "
	// minWrap is the narrowest column of words worth reading.
	minWrap = 10
)

// terminal collects lines of a limited width.
type terminal struct {
	strings.Builder
	color   bool
	width   int
	gapOwed bool
}

// gap puts one empty line before whatever comes next, if anything does.
func (t *terminal) gap() { t.gapOwed = true }

func (t *terminal) line(line string) {
	if t.gapOwed {
		t.WriteByte('\n')
		t.gapOwed = false
	}
	// Wrapping a long word such as a::b can start a line as a workflow command does.
	if rest := strings.TrimLeft(line, " "); strings.HasPrefix(rest, "::") {
		line = line[:len(line)-len(rest)] + "∶" + rest[1:]
	}
	t.WriteString(strings.TrimRight(line, " ") + "\n")
}

func (t *terminal) paragraph(indent int, words string, colors text.Colors) {
	if words == "" {
		return
	}
	if t.width > 0 && indent+widthOf(words) > t.width {
		words = text.WrapSoft(words, max(t.width-indent, minWrap))
	}
	for line := range strings.SplitSeq(words, "\n") {
		t.line(strings.Repeat(" ", indent) + t.paint(strings.TrimSpace(line), colors))
	}
}

// paint does not use Colors.Sprint, which obeys a process-wide switch and not
// the caller's options.
func (t *terminal) paint(words string, colors text.Colors) string {
	if !t.color || len(colors) == 0 || words == "" {
		return words
	}
	codes := make([]string, len(colors))
	for i, color := range colors {
		codes[i] = strconv.Itoa(int(color))
	}
	return "\x1b[" + strings.Join(codes, ";") + "m" + words + "\x1b[0m"
}

func (t *terminal) fits(widths []int) bool {
	total := -len(gutter)
	for _, width := range widths {
		if width > 0 {
			total += width + len(gutter)
		}
	}
	return t.width <= 0 || total <= t.width
}

func align(cells []string, widths []int) string {
	var line strings.Builder
	for i, cell := range cells {
		if widths[i] > 0 {
			line.WriteString(text.Pad(cell, widths[i], ' ') + gutter)
		}
	}
	return line.String()
}

func widthOf(words string) int {
	return text.StringWidthWithoutEscSequences(words)
}

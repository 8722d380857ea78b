package table

import (
	"iter"
	"slices"
	"strings"

	"gatehouse/warehouse/text"
)

// A header may stand below a title or a benchmark's start-up chatter.
const (
	maxLinesAboveHeader = 10000
	maxHeaderBytes      = 1 << 20
	maxLinesToFirstRow  = 20
)

// Find returns the table whose header is the first line that isHeader accepts,
// or nil. Its rows are not read yet.
func Find(content string, isHeader func(columns []string) bool) *Table {
	for t := range Candidates(content) {
		if isHeader(t.Columns) {
			return t
		}
	}
	return nil
}

// Candidates lists a table for each line that could be a header: one with several cells, none of them a number.
func Candidates(content string) iter.Seq[*Table] {
	return func(yield func(*Table) bool) {
		number, rest := 0, content
		for line := range strings.Lines(content) {
			if number++; number > maxLinesAboveHeader {
				return
			}
			rest = rest[len(line):]
			if len(line) > maxHeaderBytes {
				continue
			}
			bare := text.WithoutLogPrefix(line)
			for _, delimiter := range ",;\t|" {
				if titles := split(bare, delimiter); len(titles) > 1 && !slices.ContainsFunc(titles, IsNumber) {
					t := New(titles, number)
					t.delimiter, t.body, t.inLog = delimiter, rest, len(bare) < len(line)
					if !yield(t) {
						return
					}
				}
			}
		}
	}
}

// split returns one line's trimmed cells, or nil if it has no delimiter.
func split(line string, delimiter rune) (cells []string) {
	switch {
	case !strings.ContainsRune(line, delimiter):
	case strings.Contains(line, `"`):
		cells, _ = newReader(line, delimiter).Read()
	default:
		cells = strings.Split(line, string(delimiter))
	}
	trim(cells, delimiter)
	return cells
}

// FirstRow returns the cells of the first line below the header that is split like it, or nil.
// It passes over a row of units, which it notes.
func (t *Table) FirstRow() []string {
	open := ""
	for number, line := range text.Lines(t.body) {
		if number > maxLinesToFirstRow || len(line) > maxHeaderBytes {
			break
		}
		if t.inLog {
			line = text.WithoutLogPrefix(line)
		}
		// A quoted cell may go on in the next line.
		if line, open = open+line, ""; strings.Count(line, `"`)%2 == 1 {
			open = line
		} else if cells := split(text.WithoutChatter(line), t.delimiter); isRule(cells) {
			continue
		} else if units := t.unitsIn(cells); units != nil {
			t.Units = units
		} else {
			return cells
		}
	}
	return nil
}

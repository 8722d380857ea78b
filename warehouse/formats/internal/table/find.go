package table

import (
	"cmp"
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
	maxLinesOfFirstRow  = 200 // a quoted cell may hold a model's whole answer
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
func Candidates(content string) iter.Seq[*Table] { return candidatesBelow(0, "", content, false) }

// candidatesBelow takes the content that follows a line, the title that was last seen, and whether chatter has been taken out.
func candidatesBelow(start int, title, content string, cleaned bool) iter.Seq[*Table] {
	return func(yield func(*Table) bool) {
		number, rest, title := start, content, title
		for line := range strings.Lines(content) {
			if number++; number > start+maxLinesAboveHeader {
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
					t.delimiter, t.body, t.inLog, t.title = delimiter, rest, len(bare) < len(line), title
					if t.cleaned = cleaned && !t.inLog; !yield(t) {
						return
					}
				}
			}
			title = cmp.Or(AsTitle(bare), title)
		}
	}
}

// AsTitle returns a line without the marks that set a title off, and the empty cells after it.
func AsTitle(line string) string { return strings.Trim(line, " \t\n#*=-+_:,;|\"") }

// IsRuled reports whether a rule stands under the header, as in Markdown.
func (t *Table) IsRuled() bool {
	line, _, _ := strings.Cut(t.body, "\n")
	cells := split(line, t.delimiter)
	return len(cells) == len(t.Titles) && strings.Contains(line, "--") && isRule(cells)
}

// FollowsGap reports whether any line stands between the header and the last row of the table above.
func (t *Table) FollowsGap(above *Table) bool {
	return t.HeaderLine > above.Rows[len(above.Rows)-1].Line+1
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
		if number > maxLinesToFirstRow && (open == "" || number > maxLinesOfFirstRow) || len(open)+len(line) > maxHeaderBytes {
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

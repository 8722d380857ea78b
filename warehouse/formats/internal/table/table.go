// Package table reads delimited text as programs and spreadsheets write it.
package table

import (
	"cmp"
	"encoding/csv"
	"errors"
	"io"
	"iter"
	"slices"
	"strings"

	"golang.org/x/text/width"

	"gatehouse/warehouse/text"
)

// How wide a table may be. A profiler has a column for each of its counters.
const (
	maxColumns     = 1000
	maxToolColumns = 20000
)

// Table is a header and the rows below it.
type Table struct {
	Titles     []string // as written, but trimmed
	Columns    []string // the titles in lower case
	Units      []string // of each column, if a row of them stands under the header
	HeaderLine int
	Rows       []Row
	// Decimal is "." or "," if the user has said which the numbers use.
	Decimal string
	// ByTool is set for a table whose reader knows its layout. It may repeat a title, and a row of units is one of its Rows.
	ByTool bool

	delimiter rune
	body      string
	agreed    *string // by clearDecimal
	title     string  // the line above the header
	cleaned   bool    // whether the body is without prefixes and chatter
	inLog     bool    // whether each line has a log's prefix
}

// Row has one trimmed cell for each column.
type Row struct {
	Line  int
	Cells []string
	Title string // the line above the header that it stands under
	Short bool   // whether it was written with fewer cells
}

// Cell returns the cell in a column, or "" for the index of an absent column.
func (r Row) Cell(column int) string {
	if column < 0 {
		return ""
	}
	return r.Cells[column]
}

// New returns a table with no rows.
func New(titles []string, line int) *Table {
	t := &Table{Titles: titles, Columns: make([]string, len(titles)), HeaderLine: line}
	for i := range titles {
		titles[i] = plainTitle(titles[i])
		t.Columns[i] = ColumnName(titles[i])
	}
	return t
}

// ColumnName spells a title as Columns does.
func ColumnName(title string) string { return strings.ToLower(plainTitle(strings.TrimSpace(title))) }

// plainTitle narrows the full-width brackets that a Chinese or Japanese keyboard puts around a unit.
func plainTitle(title string) string {
	if at := strings.LastIndexAny(title, "（［"); at >= 0 && !strings.HasPrefix(title, "param.") {
		return title[:at] + width.Fold.String(title[at:])
	}
	return title
}

func newReader(content string, delimiter rune) *csv.Reader {
	reader := csv.NewReader(strings.NewReader(content))
	reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes = delimiter, -1, true
	reader.TrimLeadingSpace = delimiter != '\t' // which would swallow empty cells
	return reader
}

// Index returns a column's position, or -1.
func (t *Table) Index(column string) int { return slices.Index(t.Columns, column) }

// Delimiter returns what stands between cells, or 0 if each line also has a log's prefix.
func (t *Table) Delimiter() rune {
	if t.inLog {
		return 0
	}
	return t.delimiter
}

// Body returns the text below the header.
func (t *Table) Body() string { return t.body }

// IsEmpty reports whether nothing follows the header.
func (t *Table) IsEmpty() bool { return strings.TrimSpace(t.body) == "" }

// EndsInRow reports whether the file stops within its last row's line.
func (t *Table) EndsInRow() bool { return !strings.HasSuffix(t.body, "\n") }

// IsCutOff reports whether the file stops within this row, before the cells that the row above it has.
func (t *Table) IsCutOff(row Row) bool {
	last := len(t.Rows) - 1
	if !row.Short || row.Line != t.Rows[last].Line || !t.EndsInRow() {
		return false
	}
	return last == 0 || !t.Rows[last-1].Short || trim(row.Cells, 0) < trim(t.Rows[last-1].Cells, 0)
}

// ReadRows fills Rows. It passes over empty rows, comments, rules, launchers' chatter and
// repeats of the header, and calls warn once if there are other lines that are not rows.
func (t *Table) ReadRows(warn func(error)) error {
	_, err := t.ReadUntil(nil, warn)
	return err
}

// ReadUntil is ReadRows up to a line with no figures that isHeader takes for the start of another table.
// It returns the candidates from that line on, or nil at the end of the file.
func (t *Table) ReadUntil(isHeader func(*Table) bool, warn func(error)) (rest iter.Seq[*Table], err error) {
	limit := maxColumns
	if t.ByTool {
		limit = maxToolColumns
	}
	if len(t.Columns) > limit {
		return nil, text.Errorf(t.HeaderLine, "the table is wider than the limit of %d columns: split it", limit)
	}
	if rest, err = t.readUntil(isHeader, warn); err == nil && !t.ByTool {
		err = t.dropCopies()
	}
	return rest, err
}

func (t *Table) readUntil(isHeader func(*Table) bool, warn func(error)) (iter.Seq[*Table], error) {
	body := t.cleanBody()
	reader, padding, title := newReader(body, t.delimiter), 0, t.title
	var others []Row // the lines that are not rows
	defer func() {
		if len(others) > 0 {
			warn(text.Errorf(others[0].Line, "left out lines that are not rows of the table, starting with %.60q", others[0].Cells[0]))
		}
	}()
	for {
		start := int(reader.InputOffset())
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return nil, nil
		}
		if broken, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, text.Errorf(t.HeaderLine+broken.StartLine, "%w", broken.Err)
		}
		line, _ := reader.FieldPos(0)
		line += t.HeaderLine
		filled := trim(cells, t.delimiter)
		if filled == 0 || isRule(cells) {
			continue
		}
		if t.repeatsHeader(cells) {
			title = cmp.Or(t.takeTitle(body[:start], &others), title)
			continue
		}
		if below := strings.TrimLeft(body[start:], "\n"); isHeader != nil && t.endsAt(line, cells, below, isHeader) {
			t.body = body[:start]
			return candidatesBelow(line-1, t.takeTitle(t.body, &others), below, true), nil
		}
		switch {
		case len(cells) != len(t.Columns) && strings.HasPrefix(cells[0], "#"):
		case strings.Contains(cells[len(cells)-1], "\n") && len(cells) < len(t.Columns):
			return nil, text.Errorf(line, "a quote opens here and is not closed: close it, or double a quote that is part of the text")
		case len(t.Rows) == 0 && !t.ByTool && t.unitsIn(cells) != nil:
			t.Units = t.unitsIn(cells)
		case len(cells) == 1, filled > len(t.Columns) && IsProse(cells):
			others = append(others[:min(len(others), 1)], Row{Line: line, Cells: cells})
		case filled > len(t.Columns):
			return nil, text.Errorf(line, "the row has %d cells but the header has %d: put quotes around a cell that holds %q", filled, len(t.Columns), t.delimiter)
		default:
			// Some writers leave out empty cells at the end of a row. Short rows under a wide header must not multiply the memory.
			missing := max(len(t.Columns)-len(cells), 0)
			if padding += missing; padding > 4*len(body)+maxColumns*maxColumns {
				return nil, text.Errorf(line, "most rows are far shorter than the header's %d cells: check that they belong to it", len(t.Columns))
			}
			t.Rows = append(t.Rows, Row{line, append(cells, make([]string, missing)...)[:len(t.Columns)], title, missing > 0})
		}
	}
}

// KeepLines empties the lines below the header that keep does not accept.
func (t *Table) KeepLines(keep func(line string) bool) {
	var kept strings.Builder
	inQuotes := false
	for line := range strings.Lines(t.body) {
		if inQuotes || keep(line) {
			inQuotes = inQuotes != (strings.Count(line, `"`)%2 == 1)
			kept.WriteString(line)
		} else {
			kept.WriteByte('\n')
		}
	}
	t.body = kept.String()
}

// dropCopies takes the title off a column that repeats another, cell for cell. Any other repeated title is an error.
func (t *Table) dropCopies() error {
	for i, column := range t.Columns {
		first := t.Index(column)
		if column == "" || first == i {
			continue
		}
		if t.Index("value") >= 0 || slices.ContainsFunc(t.Rows, func(row Row) bool { return row.Cells[i] != row.Cells[first] }) {
			return text.Errorf(t.HeaderLine, "the column %q appears twice: remove or rename one", column)
		}
		t.Titles[i], t.Columns[i] = "", ""
	}
	return nil
}

func (t *Table) cleanBody() string {
	switch {
	case t.cleaned:
		return t.body
	case t.inLog:
		return text.WithoutChatter(text.WithoutLogPrefixes(t.body))
	}
	return text.WithoutChatter(t.body)
}

// endsAt reports whether the line that starts below is another table's header.
func (t *Table) endsAt(line int, cells []string, below string, isHeader func(*Table) bool) bool {
	if len(t.Rows) == 0 || slices.ContainsFunc(cells, IsNumber) || slices.ContainsFunc(cells, IsFigure) {
		return false
	}
	first, body, _ := strings.Cut(below, "\n")
	if strings.Count(first, `"`)%2 == 1 {
		return false // a cell goes on in the next line
	}
	for next := range candidatesBelow(line-1, "", first, true) {
		if next.body = body; isHeader(next) {
			return true
		}
	}
	return false
}

// takeTitle returns the last line above a header, unless that is a row. A spreadsheet writes a title as a row with
// one cell, which is told from a benchmark that died by the gap above it.
func (t *Table) takeTitle(above string, others *[]Row) string {
	const mostLines = 4
	for range mostLines {
		above = strings.TrimSuffix(above, "\n")
		line := above[strings.LastIndexByte(above, '\n')+1:]
		above = above[:len(above)-len(line)]
		title, last := AsTitle(line), len(t.Rows)-1
		switch {
		case title == "":
			continue
		case len(*others) > 0 && AsTitle((*others)[len(*others)-1].Cells[0]) == title:
			*others = (*others)[:len(*others)-1]
		case last > 0 && AsTitle(t.Rows[last].Cells[0]) == title && t.Rows[last].Line > t.Rows[last-1].Line+1:
			t.Rows = t.Rows[:last]
		case !strings.HasPrefix(line, "#"):
			return ""
		}
		return title
	}
	return ""
}

// trim trims each cell, and returns how many there are up to the last filled one.
func trim(cells []string, delimiter rune) (filled int) {
	for i, cell := range cells {
		cell = strings.TrimSpace(cell)
		if delimiter == '|' {
			cell = withoutEmphasis(cell)
		}
		// Every full-width digit starts with these two bytes.
		if strings.HasPrefix(cell, "\xef\xbc") && IsFigure(width.Fold.String(cell)) {
			cell = width.Fold.String(cell)
		}
		// An apostrophe keeps a spreadsheet from taking text for a formula.
		if len(cell) > 1 && cell[0] == '\'' && strings.IndexByte("=+-@", cell[1]) >= 0 {
			cell = cell[1:]
		}
		cells[i] = cell
		if cell != "" {
			filled = i + 1
		}
	}
	return filled
}

// isRule accepts the line under a Markdown table's header.
func isRule(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return strings.Trim(cell, "-:=+") != "" })
}

func (t *Table) repeatsHeader(cells []string) bool {
	return slices.EqualFunc(cells, t.Titles, func(cell, title string) bool { return strings.EqualFold(plainTitle(cell), title) })
}

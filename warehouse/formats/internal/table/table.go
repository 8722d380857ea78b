// Package table reads delimited text as programs and spreadsheets write it.
package table

import (
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strings"

	"gatehouse/warehouse/text"
)

// maxColumns is how wide a table may be.
const maxColumns = 1000

// Table is a header and the rows below it.
type Table struct {
	Titles     []string // as written, but trimmed
	Columns    []string // the titles in lower case
	Units      []string // of each column, if a row of them stands under the header
	HeaderLine int
	Rows       []Row
	// Decimal is "." or "," if the user has said which the numbers use.
	Decimal string

	delimiter rune
	body      string
	agreed    *string // by clearDecimal
	inLog     bool    // whether each line has a log's prefix
}

// Row has one trimmed cell for each column.
type Row struct {
	Line  int
	Cells []string
	Short bool // whether it was written with fewer cells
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
		t.Columns[i] = strings.ToLower(titles[i])
	}
	return t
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
	if len(t.Columns) > maxColumns {
		return text.Errorf(t.HeaderLine, "the table is wider than the limit of %d columns: split it", maxColumns)
	}
	for i, column := range t.Columns {
		if column != "" && t.Index(column) != i {
			return text.Errorf(t.HeaderLine, "the column %q appears twice: remove or rename one", column)
		}
	}
	body := t.body
	if t.inLog {
		body = text.WithoutLogPrefixes(body)
	}
	reader, warned, padding := newReader(text.WithoutChatter(body), t.delimiter), false, 0
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if broken, ok := errors.AsType[*csv.ParseError](err); ok {
			return text.Errorf(t.HeaderLine+broken.StartLine, "%w", broken.Err)
		}
		line, _ := reader.FieldPos(0)
		line += t.HeaderLine
		filled := trim(cells, t.delimiter)
		switch {
		case filled == 0, t.repeatsHeader(cells), isRule(cells), len(cells) != len(t.Columns) && strings.HasPrefix(cells[0], "#"):
		case strings.Contains(cells[len(cells)-1], "\n") && len(cells) < len(t.Columns):
			return text.Errorf(line, "a quote opens here and is not closed: close it, or double a quote that is part of the text")
		case len(t.Rows) == 0 && t.unitsIn(cells) != nil:
			t.Units = t.unitsIn(cells)
		case len(cells) == 1, filled > len(t.Columns) && IsProse(cells):
			if !warned {
				warn(text.Errorf(line, "left out lines that are not rows of the table, starting with %.60q", cells[0]))
			}
			warned = true
		case filled > len(t.Columns):
			return text.Errorf(line, "the row has %d cells but the header has %d: put quotes around a cell that holds %q", filled, len(t.Columns), t.delimiter)
		default:
			// Some writers leave out empty cells at the end of a row. Short rows under a wide header must not multiply the memory.
			missing := max(len(t.Columns)-len(cells), 0)
			if padding += missing; padding > 4*len(body)+maxColumns*maxColumns {
				return text.Errorf(line, "most rows are far shorter than the header's %d cells: check that they belong to it", len(t.Columns))
			}
			t.Rows = append(t.Rows, Row{line, append(cells, make([]string, missing)...)[:len(t.Columns)], missing > 0})
		}
	}
}

// trim trims each cell, and returns how many there are up to the last filled one.
func trim(cells []string, delimiter rune) (filled int) {
	for i, cell := range cells {
		cell = strings.TrimSpace(cell)
		if delimiter == '|' {
			cell = withoutEmphasis(cell)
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
	return slices.EqualFunc(cells, t.Titles, strings.EqualFold)
}

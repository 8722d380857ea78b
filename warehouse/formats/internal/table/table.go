// Package table reads delimited text as programs and spreadsheets write it.
package table

import (
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strings"

	"gatehouse/internal/text"
)

// A header may stand below a title or a benchmark's start-up chatter.
const maxLinesAboveHeader = 10000

// Table is a header and the rows below it.
type Table struct {
	Columns    []string // trimmed and in lower case
	HeaderLine int
	Rows       []Row

	delimiter rune
	body      string
}

// Row has one trimmed cell for each column.
type Row struct {
	Line  int
	Cells []string
}

// Cell returns the cell in a column, or "" for the index of an absent column.
func (r Row) Cell(column int) string {
	if column < 0 {
		return ""
	}
	return r.Cells[column]
}

// Find returns the table whose header is the first line that isHeader accepts,
// or nil. Its rows are not read yet.
func Find(content string, isHeader func(columns []string) bool) *Table {
	number, rest := 0, content
	for line := range strings.Lines(content) {
		if number++; number > maxLinesAboveHeader {
			break
		}
		rest = rest[len(line):]
		for _, delimiter := range ",;\t|" {
			if !strings.ContainsRune(line, delimiter) {
				continue
			}
			if cells, err := newReader(line, delimiter).Read(); err == nil && isHeader(columnNames(cells)) {
				return &Table{Columns: columnNames(cells), HeaderLine: number, delimiter: delimiter, body: rest}
			}
		}
	}
	return nil
}

func newReader(content string, delimiter rune) *csv.Reader {
	reader := csv.NewReader(strings.NewReader(content))
	reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes = delimiter, -1, true
	reader.TrimLeadingSpace = delimiter != '\t' // which would swallow empty cells
	return reader
}

func columnNames(cells []string) []string {
	names := make([]string, len(cells))
	for i, cell := range cells {
		names[i] = strings.ToLower(strings.TrimSpace(cell))
	}
	return names
}

// Index returns a column's position, or -1.
func (t *Table) Index(column string) int { return slices.Index(t.Columns, column) }

// ReadRows fills Rows. It passes over empty rows, comments and repeats of the
// header, and calls warn once if there are lines that are not rows at all.
func (t *Table) ReadRows(warn func(error)) error {
	for i, column := range t.Columns {
		if column != "" && t.Index(column) != i {
			return text.Errorf(t.HeaderLine, "the column %q appears twice: remove or rename one", column)
		}
	}
	reader, warned := newReader(t.body, t.delimiter), false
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
		filled := trim(cells)
		switch {
		case filled == 0, t.repeatsHeader(cells), len(cells) != len(t.Columns) && strings.HasPrefix(cells[0], "#"):
		case strings.Contains(cells[len(cells)-1], "\n") && len(cells) < len(t.Columns):
			return text.Errorf(line, "a quote opens here and is not closed")
		case len(cells) == 1:
			if !warned {
				warn(text.Errorf(line, "left out lines that are not rows of the table, starting with %.60q", cells[0]))
			}
			warned = true
		case filled > len(t.Columns):
			return text.Errorf(line, "the row has %d cells but the header has %d: put quotes around a cell that holds %q", filled, len(t.Columns), t.delimiter)
		default:
			// Some writers leave out empty cells at the end of a row.
			cells = append(cells, make([]string, max(len(t.Columns)-len(cells), 0))...)
			t.Rows = append(t.Rows, Row{line, cells[:len(t.Columns)]})
		}
	}
}

// trim trims each cell, and returns how many there are up to the last filled one.
func trim(cells []string) (filled int) {
	for i := range cells {
		if cells[i] = strings.TrimSpace(cells[i]); cells[i] != "" {
			filled = i + 1
		}
	}
	return filled
}

func (t *Table) repeatsHeader(cells []string) bool {
	return slices.EqualFunc(cells, t.Columns, strings.EqualFold)
}

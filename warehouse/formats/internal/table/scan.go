package table

import (
	"errors"
	"strconv"
	"strings"
)

// Scanner goes through a table that comes in blocks of whole lines, and keeps none of it.
// It finds where cells begin and end, and leaves what they mean to ReadRows.
type Scanner struct {
	*Table
	Line int // at which the record starts
	// Raw holds the record's cells untrimmed, until the next Scan. Two records with the
	// same Raw are the same row. It is empty unless the record is simple and has every cell.
	Raw []string

	more           func() (string, bool)
	record, rest   string
	nextLine       int
	quoted, ending bool
	err            error
}

// Scan returns a Scanner for the table whose header is the first line of a block, or nil.
func Scan(block string, isHeader func(columns []string) bool, more func() (string, bool)) *Scanner {
	header, rest, _ := strings.Cut(block, "\n")
	t := Find(header, isHeader)
	if t == nil || t.inLog {
		return nil
	}
	return &Scanner{Table: t, more: more, rest: rest, nextLine: 2, quoted: true}
}

// Next moves to the next record. When it returns false, see Err.
func (s *Scanner) Next() bool {
	for s.rest == "" {
		if !s.extend() {
			return false
		}
	}
	line, rest, _ := strings.Cut(s.rest, "\n")
	s.Line, s.Raw = s.nextLine, s.Raw[:0]
	if !s.split(line) {
		s.Raw = s.Raw[:0]
		return s.nextOdd()
	}
	if len(s.Raw) != len(s.Columns) {
		s.Raw = s.Raw[:0]
	}
	s.record, s.rest, s.nextLine = line, rest, s.Line+1
	return true
}

// Err says why the Scanner stopped before the end.
func (s *Scanner) Err() error { return s.err }

func (s *Scanner) extend() bool {
	block, ok := s.more()
	s.rest += block
	s.quoted, s.ending = strings.Contains(s.rest, `"`), !ok
	return ok
}

// split returns false for a line with quotes other than around a cell or doubled within one.
func (s *Scanner) split(line string) bool {
	delimiter := byte(s.delimiter)
	for more := true; more; {
		var cell string
		end := strings.IndexByte(line, delimiter)
		if end < 0 {
			end = len(line)
		}
		if cell = line[:end]; s.quoted && strings.Contains(cell, `"`) {
			if end = afterQuotes(line); end < 0 || end < len(line) && line[end] != delimiter {
				return false
			}
			cell = line[1 : end-1]
		}
		if s.Raw, more = append(s.Raw, cell), end < len(line); more {
			line = line[end+1:]
		}
	}
	return true
}

// afterQuotes returns the length of the quoted cell that line starts with, or -1.
func afterQuotes(line string) int {
	for at := 1; line[0] == '"'; at++ {
		next := strings.IndexByte(line[at:], '"')
		if next < 0 {
			break
		}
		if at += next + 1; at == len(line) || line[at] != '"' {
			return at
		}
	}
	return -1
}

const maxRecordBytes = 16 << 20

// nextOdd asks the CSV reader where a record ends.
func (s *Scanner) nextOdd() bool {
	for len(s.rest) <= maxRecordBytes {
		reader := newReader(s.rest, s.delimiter)
		_, _ = reader.Read() // Row reports an error
		if end := int(reader.InputOffset()); end < len(s.rest) || s.ending {
			s.record, s.rest = s.rest[:end], s.rest[end:]
			s.nextLine += strings.Count(s.record, "\n")
			return true
		}
		s.extend()
	}
	s.err = errors.New("a quote opens on line " + strconv.Itoa(s.Line) + " and is not closed")
	return false
}

// Row reads the record as ReadRows does, into cells that keep no block in memory. It is false for a record that is no row.
func (s *Scanner) Row(warn func(error)) (Row, bool, error) {
	// Only the first row can be one of units.
	one, above := *s.Table, min(len(s.Rows), 1)
	one.body, one.HeaderLine, one.Rows = strings.Clone(s.record), s.Line-1, s.Rows[:above:above]
	err := one.ReadRows(warn)
	s.Units = one.Units
	if err != nil || len(one.Rows) == above {
		return Row{}, false, err
	}
	return one.Rows[above], true, nil
}

// Cell returns one of the Raw cells as a Row has it.
func (s *Scanner) Cell(column int) string {
	cell := [1]string{s.Raw[column]}
	if s.quoted {
		cell[0] = strings.ReplaceAll(cell[0], `""`, `"`)
	}
	trim(cell[:], s.delimiter)
	return cell[0]
}

// KeepsMark returns a test of whether a later cell leaves a column's Numbers as
// the Rows so far have settled them. It returns nil if those leave a doubt.
func (t *Table) KeepsMark(column int) func(cell string) bool {
	point, comma, either := t.marks(column)
	switch {
	case t.Decimal != "":
		return func(string) bool { return true }
	case point != nil:
		return func(cell string) bool {
			return !strings.Contains(cell, ",") || withPoint.MatchString(bare(cell))
		}
	case comma != nil:
		return func(cell string) bool {
			return withComma.MatchString(bare(cell)) || !withPoint.MatchString(bare(cell))
		}
	case either != nil:
		return nil
	}
	return func(cell string) bool {
		cell = bare(cell)
		points := strings.Count(cell, ".")
		return !strings.Contains(cell, ",") && (points == 0 || points == 1 && t.delimiter != ';')
	}
}

// IsBare reports whether a cell has no unit after its number.
func IsBare(cell string) bool {
	if isPlain(cell) {
		return true
	}
	_, unit := Figure(cell)
	return unit == ""
}

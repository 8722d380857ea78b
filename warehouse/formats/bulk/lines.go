package bulk

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"os"
	"sort"
	"strings"

	"gatehouse/warehouse/text"
)

const (
	headRows     = 500
	maxLineBytes = 1 << 20
)

func fromStart(file *os.File) io.Reader { return io.NewSectionReader(file, 0, math.MaxInt64) }

func newScanner(r io.Reader) *bufio.Scanner {
	scanner := bufio.NewScanner(r)
	scanner.Buffer(make([]byte, 256<<10), 4*maxLineBytes)
	return scanner
}

// eachRecord calls visit with the header and each row, and the line that it starts on, until that returns false.
func eachRecord(file *os.File, visit func(line int, record []byte) bool) (zipped bool, err error) {
	source, zipped, err := text.Unzip(fromStart(file))
	if err != nil {
		return zipped, err
	}
	scanner := newScanner(source)
	for line := 1; scanner.Scan(); line++ {
		start, record := line, scanner.Bytes()
		// A quoted cell may go on in the next line.
		for quotes := bytes.Count(record, []byte(`"`)); quotes%2 == 1; line++ {
			if line == start {
				record = bytes.Clone(record)
			}
			if len(record) > maxLineBytes || !scanner.Scan() {
				return zipped, errors.New("a quote is not closed")
			}
			record = append(append(record, '\n'), scanner.Bytes()...)
			quotes += bytes.Count(scanner.Bytes(), []byte(`"`))
		}
		if (len(record) > 0 || line == 1) && !visit(start, record) {
			break
		}
	}
	return zipped, scanner.Err()
}

func firstLines(file *os.File) (_ string, zipped bool, err error) {
	var head []byte
	zipped, err = eachRecord(file, func(line int, record []byte) bool {
		head = append(append(head, record...), '\n')
		return line <= headRows
	})
	return string(head), zipped, err
}

// lineNumbers lists the rows that do not start on the line after the row above. DuckDB counts only rows, from 0.
type lineNumbers []struct{ row, line int }

func (l lineNumbers) of(row int) int {
	jump := l[sort.Search(len(l), func(i int) bool { return l[i].row > row })-1]
	return jump.line + row - jump.row
}

// pick numbers the lines, and returns the text of the given rows, which end with the last one.
// It also finds a gzip file that is cut off, which DuckDB does not.
func (l *lineNumbers) pick(ctx context.Context, file *os.File, rows []int) (string, error) {
	var picked strings.Builder
	row, count, expected := -1, rows[len(rows)-1]+1, 0
	_, err := eachRecord(file, func(line int, record []byte) bool {
		if line != expected {
			*l = append(*l, struct{ row, line int }{row, line})
		}
		if len(rows) > 0 && rows[0] == row {
			picked.Write(record)
			picked.WriteByte('\n')
			rows = rows[1:]
		}
		row, expected = row+1, line+1
		return row%4096 > 0 || ctx.Err() == nil
	})
	if err == nil && row != count {
		err = errors.New("not all its lines are rows")
	}
	return picked.String(), err
}

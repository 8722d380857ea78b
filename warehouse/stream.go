package warehouse

import (
	"bufio"
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/duckdb/duckdb-go/v2"

	"gatehouse/internal/display"
	"gatehouse/warehouse/internal/database"
)

// WriteQuery is Query for an answer in one of display.TableFormats. CSV and JSON of plain columns may be of any size: DuckDB
// writes the rows to a temporary file, and they are put into the format from there, once the warehouse is free again.
func WriteQuery(ctx context.Context, w io.Writer, format, path, query string, extensions ...Extension) error {
	dir, err := os.MkdirTemp("", "gatehouse-answer-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	var table Table
	spool := &spooledRows{path: filepath.Join(dir, "rows")}
	_, streams := display.LayoutOf(format, nil)
	err = ask(ctx, path, question{extensions, spool.path, func(ctx context.Context, db *database.DB) (err error) {
		if spool.types = nil; streams && spool.describe(ctx, db, query) {
			return spool.fill(ctx, db, query)
		}
		table, err = readTable(ctx, db, query)
		return err
	}})
	switch {
	case err != nil:
		return err
	case spool.types == nil:
		return display.WriteTable(w, format, table.Columns, table.Rows)
	}
	layout, _ := display.LayoutOf(format, spool.columns)
	return spool.write(ctx, w, &layout)
}

// spooledRows are an answer in a file of DuckDB's CSV.
type spooledRows struct {
	path           string
	columns, types []string
}

// Lists and maps of texts go through the file as JSON.
var (
	plainType  = regexp.MustCompile(`^(VARCHAR|BOOLEAN|DOUBLE|DATE|TIMESTAMP|U?(INTEGER|(TINY|SMALL|BIG|HUGE)INT))$`)
	nestedType = regexp.MustCompile(`^(VARCHAR\[\]|MAP\(VARCHAR, VARCHAR\))$`)
)

// describe reports whether the query is one SELECT, with columns that can go through the file.
func (s *spooledRows) describe(ctx context.Context, db *database.DB, query string) bool {
	var types []string
	err := db.Each(ctx, func(rows *sql.Rows) error {
		types = append(types, "")
		if err := rows.Scan(&types[len(types)-1]); err != nil || plainType.MatchString(types[len(types)-1]) || nestedType.MatchString(types[len(types)-1]) {
			return err
		}
		return errNotPlain
	}, "SELECT column_type FROM (DESCRIBE FROM query("+database.Quote(query)+"))")
	if err != nil {
		return false
	}
	// Only the statement itself knows a name that it repeats.
	err = db.Raw(func(conn any) error {
		prepared, err := conn.(*duckdb.Conn).Prepare(query)
		if err != nil {
			return err
		}
		defer prepared.Close()
		s.columns = make([]string, len(types))
		for i := 0; i < len(types) && err == nil; i++ {
			s.columns[i], err = prepared.(*duckdb.Stmt).ColumnName(i)
		}
		return err
	})
	if err == nil {
		s.types = types
	}
	return err == nil
}

var errNotPlain = errors.New("a column is not plain")

func (s *spooledRows) fill(ctx context.Context, db *database.DB, query string) error {
	cells := make([]string, len(s.types))
	for i, sqlType := range s.types {
		if cells[i] = fmt.Sprint("#", i+1); nestedType.MatchString(sqlType) {
			cells[i] = "to_json(" + cells[i] + ")"
		}
	}
	// JSON needs no quotes with these marks.
	_, err := db.Exec(ctx, "COPY (SELECT "+strings.Join(cells, ", ")+" FROM query("+database.Quote(query)+")) TO "+database.Quote(s.path)+
		" (FORMAT csv, HEADER false, USE_TMP_FILE false, DELIMITER '\t', QUOTE '`', ESCAPE '`')")
	return err
}

func (s *spooledRows) write(ctx context.Context, to io.Writer, layout *display.Layout) error {
	file, err := os.Open(s.path)
	if err != nil {
		return err
	}
	defer file.Close()
	// A reader that stops early, as head does, ends this process before anything deferred is done.
	_ = os.RemoveAll(filepath.Dir(s.path))
	columns := make([]spooledColumn, len(s.types))
	for i, sqlType := range s.types {
		columns[i] = spooledColumn{layout: layout, at: i, sqlType: sqlType, isNumber: sqlType == "DOUBLE" || strings.Contains(sqlType, "INT"), known: map[string][]byte{}}
	}
	const atOnce = 256 << 10
	lines, out, between := bufio.NewReaderSize(file, atOnce), []byte(layout.Head), ""
	for {
		line, err := readRow(lines)
		if len(line) == 0 && err == io.EOF { //nolint:errorlint // as a reader returns it
			_, err = to.Write(append(out, layout.Tail...))
			return err
		} else if err != nil {
			return err
		}
		out, between = append(out, between...), layout.Between
		for i := range columns {
			out, line = columns[i].appendNext(out, line)
		}
		if len(out) >= atOnce {
			if _, err := to.Write(out); err != nil || ctx.Err() != nil {
				return errors.Join(err, ctx.Err())
			}
			out = out[:0]
		}
	}
}

// readRow reads to the end of a line that is outside quotes.
func readRow(lines *bufio.Reader) (row []byte, err error) {
	row, err = lines.ReadSlice('\n')
	quotes := bytes.Count(row, []byte("`"))
	if err == nil && quotes%2 == 0 {
		return row, nil
	}
	for row = bytes.Clone(row); errors.Is(err, bufio.ErrBufferFull) || err == nil && quotes%2 == 1; {
		var more []byte
		more, err = lines.ReadSlice('\n')
		row, quotes = append(row, more...), quotes+bytes.Count(more, []byte("`"))
	}
	return row, err
}

// spooledColumn remembers its cells, since most recur.
type spooledColumn struct {
	layout   *display.Layout
	at       int
	sqlType  string
	isNumber bool

	last, lastCell []byte // the field with the mark that ends it
	known          map[string][]byte
}

// appendNext converts the first field of a line, and returns the rest of the line.
func (c *spooledColumn) appendNext(out, line []byte) (_, rest []byte) {
	if len(c.last) > 0 && bytes.HasPrefix(line, c.last) {
		return append(out, c.lastCell...), line[len(c.last):]
	}
	end := 0
	for quoted := false; quoted || line[end] != '\t' && line[end] != '\n'; end++ {
		quoted = quoted != (line[end] == '`')
	}
	field, rest := line[:end], line[end+1:]
	if c.isNumber && end > 0 && !bytes.ContainsAny(field, "en") {
		return c.layout.AppendDigits(out, c.at, bytes.TrimSuffix(field, []byte(".0"))), rest
	}
	cell, isKnown := c.known[string(field)]
	if !isKnown {
		const mostKnown, longestKnown = 10_000, 256
		if len(c.known) >= mostKnown {
			clear(c.known)
		}
		if cell = c.layout.AppendCell(nil, c.at, c.valueOf(string(field))); end <= longestKnown {
			c.known[string(field)] = cell
		}
	}
	c.last, c.lastCell = append(c.last[:0], line[:end+1]...), cell
	return append(out, cell...), rest
}

// valueOf gives what plain gives for the same cell.
func (c *spooledColumn) valueOf(field string) (value any) {
	if field == "" {
		return nil
	} else if field[0] == '`' {
		field = strings.ReplaceAll(field[1:len(field)-1], "``", "`")
	}
	switch c.sqlType {
	case "VARCHAR", "DATE":
		return field
	case "TIMESTAMP":
		if day, clock, isFinite := strings.Cut(field, " "); isFinite {
			return day + "T" + clock + "Z"
		}
		return field
	case "DOUBLE":
		number, _ := strconv.ParseFloat(strings.Replace(field, "-nan", "nan", 1), 64)
		return plain(number, c.sqlType)
	}
	_ = json.Unmarshal([]byte(field), &value) // DuckDB's own JSON
	return value
}

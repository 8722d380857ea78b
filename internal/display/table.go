package display

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"
)

// TableFormats are the values that WriteTable takes, the default first.
var TableFormats = []string{"table", "csv", "json", "markdown"}

// WriteTable prints rows whose cells encode as JSON. In every format, text stays text.
func WriteTable(w io.Writer, format string, columns []string, rows [][]any) error {
	switch format {
	case "csv":
		return writeCSV(w, columns, rows)
	case "json":
		return writeObjects(w, columns, rows)
	case "markdown":
		return writeMarkdown(w, columns, rows)
	}
	writer := table.NewWriter()
	writer.SetStyle(table.StyleLight)
	writer.Style().Format.Header, writer.Style().Options.DrawBorder = text.FormatDefault, false
	writer.SuppressTrailingSpaces()
	var header table.Row
	var configs []table.ColumnConfig
	for i, column := range columns {
		header = append(header, Clean(column))
		if !slices.ContainsFunc(rows, func(row []any) bool { return isText(row[i]) }) {
			configs = append(configs, table.ColumnConfig{Number: i + 1, Align: text.AlignRight})
		}
	}
	writer.AppendHeader(header)
	writer.SetColumnConfigs(configs)
	for _, row := range rows {
		cells := make(table.Row, len(row))
		for i, cell := range row {
			lines := strings.Split(cellText(cell, "NULL"), "\n")
			for j := range lines {
				lines[j] = Clean(lines[j])
			}
			cells[i] = strings.Join(lines, "\n")
		}
		writer.AppendRow(cells)
	}
	_, err := fmt.Fprintln(w, writer.Render())
	return err
}

func isText(cell any) bool {
	switch cell.(type) {
	case string, []any, map[string]any:
		return true
	}
	return false
}

func cellText(cell any, null string) string {
	switch value := cell.(type) {
	case nil:
		return null
	case string:
		return value
	case map[string]any:
		var pairs []string
		for _, key := range slices.Sorted(maps.Keys(value)) {
			pairs = append(pairs, key+"="+cellText(value[key], "NULL"))
		}
		return "{" + strings.Join(pairs, ", ") + "}"
	}
	return string(encode(cell))
}

func encode(value any) []byte {
	encoded, err := MarshalJSON(value)
	if err != nil {
		return encode(fmt.Sprint(value))
	}
	return encoded
}

func writeCSV(w io.Writer, columns []string, rows [][]any) error {
	writer := csv.NewWriter(w)
	record := make([]string, len(columns))
	for i, column := range columns {
		record[i] = notFormula(column)
	}
	_ = writer.Write(record) // Error reports it
	for _, row := range rows {
		for i, cell := range row {
			record[i] = notFormula(cellText(cell, ""))
		}
		_ = writer.Write(record)
	}
	writer.Flush()
	return writer.Error()
}

// notFormula puts an apostrophe before text that a spreadsheet would run.
func notFormula(cell string) string {
	if trimmed := strings.TrimLeft(cell, " \t\r\n"); trimmed == "" || !strings.ContainsRune("=+-@", rune(trimmed[0])) {
		return cell
	}
	if _, err := strconv.ParseFloat(cell, 64); err == nil {
		return cell
	}
	return "'" + cell
}

// writeObjects writes an object for each row, with its keys in the columns' order.
func writeObjects(w io.Writer, columns []string, rows [][]any) error {
	keys, taken := make([][]byte, len(columns)), map[string]bool{}
	for i, column := range columns {
		key := column
		for n := 1; taken[key]; n++ {
			key = fmt.Sprintf("%s_%d", column, n) // a join can repeat a name
		}
		keys[i], taken[key] = encode(key), true
	}
	objects := make([][]byte, len(rows))
	for r, row := range rows {
		fields := make([][]byte, len(row))
		for i, cell := range row {
			fields[i] = slices.Concat(keys[i], []byte(":"), encode(cell))
		}
		objects[r] = slices.Concat([]byte("{"), bytes.Join(fields, []byte(",")), []byte("}"))
	}
	_, err := fmt.Fprintf(w, "[%s]\n", bytes.Join(objects, []byte(",\n")))
	return err
}

func writeMarkdown(w io.Writer, columns []string, rows [][]any) error {
	cells := make([]string, len(columns))
	for i, column := range columns {
		cells[i] = Code(column)
	}
	var out strings.Builder
	out.WriteString(MarkdownHeader(cells...))
	for _, row := range rows {
		for i, cell := range row {
			if cells[i] = cellText(cell, ""); isText(cell) {
				cells[i] = Code(cells[i])
			}
		}
		out.WriteString(MarkdownRow(cells...))
	}
	_, err := io.WriteString(w, out.String())
	return err
}

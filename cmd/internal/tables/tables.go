// Package tables prints rows for people, spreadsheets and programs.
package tables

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

	"gatehouse/internal/plainjson"
	"gatehouse/internal/summary"
)

// Formats are the values that Write takes, the default first.
var Formats = []string{"table", "csv", "json", "markdown"}

// Write prints rows whose cells encode as JSON. In every format, text stays text.
func Write(w io.Writer, format string, columns []string, rows [][]any) error {
	switch format {
	case "csv":
		return writeCSV(w, columns, rows)
	case "json":
		return writeJSON(w, columns, rows)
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
		header = append(header, summary.Clean(column))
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
				lines[j] = summary.Clean(lines[j])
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
	encoded, err := plainjson.Marshal(value)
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

// writeJSON writes an object for each row, with its keys in the columns' order.
func writeJSON(w io.Writer, columns []string, rows [][]any) error {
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
	line := func(count int, cell func(int) string) string {
		cells := make([]string, count)
		for i := range cells {
			cells[i] = strings.ReplaceAll(cell(i), "|", `\|`)
		}
		return "| " + strings.Join(cells, " | ") + " |\n"
	}
	var out strings.Builder
	out.WriteString(line(len(columns), func(i int) string { return summary.Code(columns[i]) }))
	out.WriteString(line(len(columns), func(int) string { return "---" }))
	for _, row := range rows {
		out.WriteString(line(len(row), func(i int) string {
			if shown := cellText(row[i], ""); shown == "" || !isText(row[i]) {
				return shown
			}
			return summary.Code(cellText(row[i], ""))
		}))
	}
	_, err := io.WriteString(w, out.String())
	return err
}

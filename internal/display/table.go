package display

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// TableFormats are the values that WriteTable takes, the default first.
var TableFormats = []string{"table", "csv", "json", "markdown"}

// WriteTable prints rows whose cells encode as JSON. In every format, text stays text.
// On a Terminal, a "table" is rearranged to fit.
func WriteTable(w io.Writer, format string, columns []string, rows [][]any) error {
	if layout, ok := LayoutOf(format, columns); ok {
		text := []byte(layout.Head)
		for i, row := range rows {
			if i > 0 {
				text = append(text, layout.Between...)
			}
			text = layout.AppendCells(text, 0, row...)
		}
		_, err := w.Write(append(text, layout.Tail...))
		return err
	} else if format == "markdown" {
		return writeMarkdown(w, columns, rows)
	}
	width := 0
	if terminal, ok := w.(Terminal); ok {
		width = terminal.Columns()
	}
	_, err := io.WriteString(w, newGrid(columns, rows).within(width))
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

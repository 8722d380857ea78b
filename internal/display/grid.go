package display

import (
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"
)

// Terminal is a writer that people read as it is written.
type Terminal interface {
	io.Writer
	Columns() int // 0 if it does not say
}

// grid is a table for people to read.
type grid []gridColumn

type gridColumn struct {
	name    string
	values  []any
	cells   []string // clean, and perhaps of several lines
	numeric bool
}

const (
	// narrowestColumn is the least to which words are wrapped.
	narrowestColumn = 20
	// columnRoom is what a column takes beside its text: a space on each side, and a rule.
	columnRoom = 3
)

func newGrid(columns []string, rows [][]any) grid {
	g := make(grid, len(columns))
	for i, name := range columns {
		c := gridColumn{name: Clean(name)}
		for _, row := range rows {
			c.values, c.cells = append(c.values, row[i]), append(c.cells, eachLine(cellText(row[i], "NULL"), Clean))
		}
		c.numeric = !slices.ContainsFunc(c.values, isText)
		g[i] = c
	}
	return g
}

func eachLine(cell string, change func(string) string) string {
	lines := strings.Split(cell, "\n")
	for i := range lines {
		lines[i] = change(lines[i])
	}
	return strings.Join(lines, "\n")
}

// within draws the grid in so many columns, or with 0 in any number. If it is too wide, long fractions
// are rounded and words wrapped. If that is not enough, what all rows share is said once above the rest.
// Failing that too, each row is a block of names and values.
func (g grid) within(width int) string {
	if width == 0 || len(g) == 0 || len(g[0].cells) == 0 || room(g.widths()) <= width {
		return g.draw()
	}
	var shared, varying grid
	for _, c := range g {
		same := !slices.ContainsFunc(c.cells, func(cell string) bool { return cell != c.cells[0] })
		if c.round(); same {
			shared = append(shared, c)
		} else {
			varying = append(varying, c)
		}
	}
	if g.wrap(width) {
		return g.draw()
	}
	var parts []string
	if len(shared) > 0 {
		parts = append(parts, shared.block(0, width))
	}
	switch {
	case len(varying) == 0 && len(g[0].cells) == 1:
		return parts[0]
	case len(varying) > 0 && varying.wrap(width):
		parts = append(parts, varying.draw())
	case len(varying) > 0:
		for row := range g[0].cells {
			parts = append(parts, varying.block(row, width))
		}
	}
	if len(shared) > 0 {
		parts[0] = "In all " + Number(len(g[0].cells)) + " rows:\n" + parts[0]
	}
	return strings.Join(parts, "\n")
}

// round keeps six digits of each number, and all of those before its point.
func (c gridColumn) round() {
	for i, value := range c.values {
		if number, ok := value.(float64); ok && Finite(number) {
			short, _ := strconv.ParseFloat(strconv.FormatFloat(number, 'g', 6, 64), 64)
			if math.Abs(number) >= 1e6 {
				short = math.Round(number)
			}
			c.cells[i] = cellText(short, "")
		}
	}
}

func (g grid) widths() []int {
	widths := make([]int, len(g))
	for i, c := range g {
		widths[i] = text.LongestLineLen(c.name + "\n" + strings.Join(c.cells, "\n"))
	}
	return widths
}

func room(widths []int) int {
	total := -1 // the last column has no rule after it
	for _, width := range widths {
		total += width + columnRoom
	}
	return total
}

// wrap narrows the widest columns until the grid fits, and breaks no word. If it cannot, it changes nothing.
func (g grid) wrap(width int) (fits bool) {
	widths, least := g.widths(), make([]int, len(g))
	for i, c := range g {
		words := strings.ReplaceAll(strings.Join(c.cells, " "), " ", "\n")
		least[i] = max(text.LongestLineLen(c.name+"\n"+words), narrowestColumn)
	}
	for room(widths) > width {
		widest := -1
		for i := range g {
			if widths[i] > least[i] && (widest < 0 || widths[i] > widths[widest]) {
				widest = i
			}
		}
		if widest < 0 {
			return false
		}
		widths[widest]--
	}
	for i, c := range g {
		for row, cell := range c.cells {
			c.cells[row] = wrapped(cell, widths[i])
		}
	}
	return true
}

func wrapped(cell string, width int) string {
	return eachLine(cell, func(line string) string { return eachLine(text.WrapSoft(line, width), strings.TrimSpace) })
}

// block draws one row with a line for each column.
func (g grid) block(row, width int) string {
	names := 0
	for _, c := range g {
		names = max(names, text.LongestLineLen(c.name))
	}
	writer := newTableWriter()
	for _, c := range g {
		writer.AppendRow(table.Row{c.name, wrapped(c.cells[row], max(width-room([]int{names, 0}), narrowestColumn))})
	}
	return writer.Render() + "\n"
}

func (g grid) draw() string {
	writer := newTableWriter()
	var header table.Row
	var configs []table.ColumnConfig
	var rows []table.Row
	for i, c := range g {
		if header = append(header, c.name); c.numeric {
			configs = append(configs, table.ColumnConfig{Number: i + 1, Align: text.AlignRight})
		}
		if rows == nil {
			rows = make([]table.Row, len(c.cells))
		}
		for row, cell := range c.cells {
			rows[row] = append(rows[row], cell)
		}
	}
	writer.AppendHeader(header)
	writer.SetColumnConfigs(configs)
	writer.AppendRows(rows)
	return writer.Render() + "\n"
}

func newTableWriter() table.Writer {
	writer := table.NewWriter()
	writer.SetStyle(table.StyleLight)
	writer.Style().Format.Header, writer.Style().Options.DrawBorder = text.FormatDefault, false
	writer.SuppressTrailingSpaces()
	return writer
}

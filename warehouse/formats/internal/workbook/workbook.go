// Package workbook turns the sheets of an xlsx file into CSV, with a line for each row.
// Numbers keep all their digits, whatever the sheet shows.
package workbook

import (
	"archive/zip"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"gatehouse/warehouse/formats/internal/table"
	"gatehouse/warehouse/text"
)

// A sheet takes some twenty times the size of its XML in memory.
const (
	maxBytes = 32 << 20
	maxCells = 4_000_000
)

// Magic starts every zip archive, and so every workbook.
const Magic = "PK\x03\x04"

// Sheet is a sheet that has cells.
type Sheet struct{ Name, CSV string }

var errTooLarge = fmt.Errorf("the workbook is larger than the limit of %d MiB unzipped, or %d cells: save its sheets as CSV", maxBytes>>20, maxCells)

// Read returns a workbook's sheets. For any other archive the error is text.ErrNotText.
func Read(r io.Reader) (sheets []Sheet, _ error) {
	data, err := io.ReadAll(io.LimitReader(r, maxBytes+1))
	if err != nil {
		return nil, fmt.Errorf("cannot read: %w", err)
	}
	if err := check(data); err != nil {
		return nil, err
	}
	// With both limits alike, nothing is unpacked to disk.
	file, err := excelize.OpenReader(bytes.NewReader(data), excelize.Options{UnzipSizeLimit: maxBytes, UnzipXMLSizeLimit: maxBytes})
	if err != nil {
		return nil, damaged(err)
	}
	defer file.Close()
	properties, _ := file.GetWorkbookProps()
	b := book{File: file, since1904: properties.Date1904 != nil && *properties.Date1904, divisors: map[int]float64{}}
	for _, name := range file.GetSheetList() {
		rows, err := b.rows(name)
		if _, isChart := errors.AsType[excelize.ErrSheetNotExist](err); isChart || err == nil && len(rows) == 0 {
			continue
		} else if err != nil {
			return nil, fmt.Errorf("sheet %q: %w", name, err)
		}
		sheets = append(sheets, Sheet{name, asCSV(rows)})
	}
	return sheets, nil
}

func damaged(err error) error {
	return fmt.Errorf("the workbook is damaged (%w): save or copy it again", err)
}

func check(data []byte) error {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	switch {
	case !bytes.Contains(data, []byte("xl/worksheets/")) && !bytes.Contains(data, []byte("xl/workbook.xml")):
		return text.ErrNotText
	case len(data) > maxBytes:
		return errTooLarge
	case err != nil:
		return damaged(err)
	}
	size := uint64(0)
	for _, file := range archive.File {
		if size += min(file.UncompressedSize64, maxBytes+1); size > maxBytes {
			return errTooLarge
		}
	}
	return nil
}

type book struct {
	*excelize.File
	since1904 bool
	cells     int             // so far, with the empty ones
	divisors  map[int]float64 // by style
}

func (b *book) rows(sheet string) (rows [][]string, _ error) {
	stored, err := b.Rows(sheet)
	if err != nil {
		return nil, err
	}
	shown, err := b.Rows(sheet)
	if err != nil {
		return nil, err
	}
	width, height := 0, 0
	for stored.Next() && shown.Next() {
		cells, err := stored.Columns(excelize.Options{RawCellValue: true})
		looks, lookErr := shown.Columns()
		if err = errors.Join(err, lookErr); err != nil {
			return nil, damaged(err)
		}
		if rows = append(rows, cells); len(cells) > 0 {
			width, height = max(width, len(cells)), len(rows)
		}
		if b.cells+width*height > maxCells {
			return nil, errTooLarge
		}
		for i := range cells[:min(len(cells), len(looks))] {
			if cells[i] != looks[i] {
				cells[i] = b.cell(cells[i], looks[i], b.divisor(sheet, i+1, len(rows)))
			}
		}
	}
	if err := errors.Join(stored.Close(), shown.Close()); err != nil {
		return nil, damaged(err)
	}
	rows, b.cells = rows[:height], b.cells+width*height
	// This parses the sheet whole, and so finds the damage that the rows pass over.
	merged, err := b.GetMergeCells(sheet, true)
	if err != nil && height > 0 {
		return nil, damaged(err)
	}
	if err := b.checkFormulas(sheet, rows); err != nil {
		return nil, err
	}
	for i, cells := range rows {
		if len(cells) > 0 {
			rows[i] = append(cells, make([]string, width-len(cells))...)
		}
	}
	for _, area := range merged {
		spread(rows, area)
	}
	return rows, nil
}

// Each comma after a format's last digit divides by 1,000, as in `0.0,"s"` for a cell that holds milliseconds.
var scalingCommas = regexp.MustCompile(`^[^";]*[0#?](,+)(?:[^0#?,]|$)`)

func (b *book) divisor(sheet string, x, y int) float64 {
	name, _ := excelize.CoordinatesToCellName(x, y)
	id, _ := b.GetCellStyle(sheet, name)
	if b.divisors[id] == 0 {
		b.divisors[id] = 1
		if style, err := b.GetStyle(id); err == nil && style.CustomNumFmt != nil {
			if match := scalingCommas.FindStringSubmatch(*style.CustomNumFmt); match != nil {
				b.divisors[id] = math.Pow(1000, float64(len(match[1])))
			}
		}
	}
	return b.divisors[id]
}

var looksLikeDate = regexp.MustCompile(`\d[-/:.]\d+[-/:.]\d|\d[-/:]\d|\pL[-. ]*\d|\d[-. ]*\pL{3}`)

// cell writes what is stored, with the unit, or as the date, that its format shows.
func (b *book) cell(stored, shown string, divisor float64) string {
	const firstDay = 10000 // in 1927: less is a duration
	number, err := strconv.ParseFloat(stored, 64)
	if err != nil || shown == "TRUE" || shown == "FALSE" {
		return shown
	}
	number /= divisor
	digits := func(value float64) string { return strconv.FormatFloat(value, 'g', 15, 64) }
	figure, unit := table.Figure(strings.TrimSpace(shown))
	switch {
	case strings.HasSuffix(shown, "%"):
		// A sign in quotes does not scale the number.
		if seen, _ := strconv.ParseFloat(strings.ReplaceAll(figure, ",", ""), 64); seen > 10*number || seen <= 0 {
			number *= 100
		}
		return digits(number) + "%"
	case table.IsNumber(figure) && unit != "":
		return digits(number) + " " + unit
	case table.IsNumber(figure) || !looksLikeDate.MatchString(shown):
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
	if date, err := excelize.ExcelDateToTime(number, b.since1904); err == nil && number > firstDay {
		return strings.TrimSuffix(date.Round(time.Second).Format("2006-01-02T15:04:05"), "T00:00:00")
	}
	return shown
}

// checkFormulas refuses a formula without its result, as a script leaves it, which would pass for an empty cell.
func (b *book) checkFormulas(sheet string, rows [][]string) error {
	const mostChecked = 2000 // each takes a search, and a script leaves all of them so
	checked := 0
	for y, cells := range rows {
		for x, cell := range cells {
			if cell != "" || checked == mostChecked {
				continue
			}
			checked++
			name, _ := excelize.CoordinatesToCellName(x+1, y+1)
			formula, _ := b.GetCellFormula(sheet, name)
			if formula != "" && !strings.Contains(formula, `""`) {
				return text.Errorf(y+1, "the formula in %s has no stored result: open the workbook in a spreadsheet and save it", name)
			}
		}
	}
	return nil
}

// spread repeats a merged cell in each of its rows. One that stands over several headings goes before each of them.
func spread(rows [][]string, area excelize.MergeCell) {
	left, top, _ := excelize.CellNameToCoordinates(area.GetStartAxis())
	right, bottom, _ := excelize.CellNameToCoordinates(area.GetEndAxis())
	if left < 1 || top < 1 || top > len(rows) || left > len(rows[top-1]) || bottom < top {
		return
	}
	value := rows[top-1][left-1]
	for _, cells := range rows[top:min(bottom, len(rows))] {
		if len(cells) > 0 {
			cells[left-1] = value
		}
	}
	if right <= left || bottom >= len(rows) || len(rows[bottom]) < right || slices.ContainsFunc(rows[bottom], table.IsFigure) {
		return
	}
	// One that starts where the table does is its title.
	isTitle := strings.Join(slices.Concat(rows[top-1][:left-1], rows[bottom][:left-1]), "") == ""
	if below := rows[bottom][left-1 : right]; !isTitle && !slices.Contains(below, "") {
		for i := range below {
			below[i] = headingUnder(value, below[i])
		}
		rows[top-1][left-1] = ""
	}
}

// headingUnder joins "Latency (ms)" and "p50" so that the unit comes last.
func headingUnder(group, title string) string {
	if name, unit, ok := strings.Cut(group, "("); ok && !strings.Contains(title, "(") {
		return strings.TrimSpace(name) + " " + title + " (" + unit
	}
	return group + " " + title
}

var oneLine = strings.NewReplacer("\r\n", " ", "\n", " ", "\r", " ")

func asCSV(rows [][]string) string {
	var content strings.Builder
	writer := csv.NewWriter(&content)
	for _, cells := range rows {
		for i := range cells {
			cells[i] = oneLine.Replace(cells[i])
		}
		_ = writer.Write(cells) // a strings.Builder does not fail
	}
	writer.Flush()
	return content.String()
}

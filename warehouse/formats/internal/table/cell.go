package table

import (
	"regexp"
	"slices"
	"strings"

	"gatehouse/warehouse/result"
)

const writtenNumber = `[-+−]?\d(?:[\d.,'’\x{202f}\x{2009}]| \d)*(?:[eE][-+]?\d+)?`

const writtenUnit = ` ?([\pL%×°][\pL/]*)?`

// numberWithUnit matches a number with its unit, its spread or a second figure, as in "12.5 ms ± 0.3 ms" and "0.32 s (28%)".
var numberWithUnit = regexp.MustCompile(`^(` + writtenNumber + `)` + writtenUnit + `(?: ?(?:±|\+/?-) ?[\d.,]+` + writtenUnit + `)?(?: \([-+−±]? ?[\d.,]+ ?[%x×]\))?$`)

// Figure parts a cell into its number and the unit that follows it, if any, and drops what comes after.
// Any other cell comes back as it is.
func Figure(cell string) (number, unit string) {
	if cell == "" || len(cell) > 80 || isDigit(cell[len(cell)-1]) && !strings.Contains(cell, "±") && strings.IndexByte(cell[1:], '+') < 0 {
		return cell, ""
	}
	match := numberWithUnit.FindStringSubmatch(cell)
	if match == nil {
		return cell, ""
	}
	// In "12.5 ± 2%" the sign belongs to the spread.
	if unit = match[2]; unit == "" && match[3] != "%" {
		unit = match[3]
	}
	// A speed-up is written "1.5x".
	if unit == "×" || unit == "x" && strings.ContainsAny(match[1], ".,") {
		return match[1], ""
	}
	if unit != "" && !isUnit(unit) {
		return cell, ""
	}
	return match[1], unit
}

// IsFigure is IsNumber for a cell that may have a unit or a spread.
func IsFigure(cell string) bool {
	number, _ := Figure(cell)
	return IsNumber(number)
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

// neutralUnits do not say which way is better.
var neutralUnits = []string{"%", "W", "mW", "kW", "J", "mJ", "kJ", "Wh", "Hz", "MHz", "GHz", "°C"}

func isUnit(word string) bool {
	return slices.Contains(neutralUnits, word) || len(word) < 40 && !strings.Contains(word, " ") && result.ParseUnit(word).Better() != ""
}

// unitsIn returns a unit or "" for each column if the cells are a row of units, and else nil.
func (t *Table) unitsIn(cells []string) []string {
	if t.Index("unit") >= 0 || t.Index("units") >= 0 || len(cells) > len(t.Columns) {
		return nil
	}
	units := make([]string, len(t.Columns))
	for i, cell := range cells {
		word := strings.Trim(cell, "()[] ")
		switch {
		case slices.Contains(noUnit, strings.ToLower(word)):
		case isUnit(word), len(word) < len(cell) && !IsNumber(word):
			units[i] = word
		default:
			return nil
		}
	}
	if !slices.ContainsFunc(units, isUnit) {
		return nil
	}
	return units
}

// noUnit is what a row of units has under its other columns.
var noUnit = []string{"", "-", "–", "—", "#", "unit", "units", "count", "text", "date", "tokens", "samples", "elements"}

// withoutEmphasis removes Markdown's marks from around a cell.
func withoutEmphasis(cell string) string {
	for _, mark := range []string{"**", "`"} {
		if len(cell) > 2*len(mark) && strings.HasPrefix(cell, mark) && strings.HasSuffix(cell, mark) {
			cell = cell[len(mark) : len(cell)-len(mark)]
		}
	}
	return cell
}

// IsProse reports whether the cells are a sentence that the delimiter has happened to split.
func IsProse(cells []string) bool {
	words := 0
	for _, cell := range cells {
		if IsFigure(cell) {
			return false
		}
		words += len(strings.Fields(cell)) - min(len(cell), 1)
	}
	return words >= 4
}

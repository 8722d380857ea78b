package table

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gatehouse/warehouse/text"
)

var (
	spaceInNumber = strings.NewReplacer(" ", "", "\u202f", "", "\u2009", "", "'", "", "’", "", "−", "-")
	spaceGrouped  = regexp.MustCompile(`^[-+−]?\d{1,3}([ \x{202f}\x{2009}'’]\d{3})+([.,]\d+)?$|^−[\d.,eE+-]+$`)
	withPoint     = regexp.MustCompile(`^[-+]?([1-9]\d{0,2}(,\d{2,3})*,\d{3}|\d*)(\.\d*)?([eE][-+]?\d+)?$`)
	withComma     = regexp.MustCompile(`^[-+]?([1-9]\d{0,2}(\.\d{3})+|\d*)(,\d*)?([eE][-+]?\d+)?$`)
)

// Numbers reads one column. Whether a comma or a point is the decimal mark is
// settled for the column as a whole, since "1,234" alone could be either.
type Numbers struct {
	column       int
	decimalComma bool
}

// Numbers works out how a column writes its numbers, or says why it cannot.
func (t *Table) Numbers(column int) (Numbers, error) {
	if t.Decimal != "" {
		return Numbers{column, t.Decimal == ","}, nil
	}
	point, comma, either := t.marks(column)
	switch {
	case point != nil && comma != nil:
		return Numbers{}, text.Errorf(max(point.Line, comma.Line), "%q on line %d and %q on line %d use different decimal marks: use one throughout",
			point.Cell(column), point.Line, comma.Cell(column), comma.Line)
	case point != nil || comma != nil || either == nil:
		return Numbers{column, comma != nil}, nil
	case t.clearDecimal() != "":
		return Numbers{column, t.clearDecimal() == ","}, nil
	case t.groupsDigits(column):
		return Numbers{column, strings.Contains(either.Cell(column), ".")}, nil
	case t.delimiter == ';' && strings.Contains(either.Cell(column), ","):
		return Numbers{column, true}, nil
	}
	return Numbers{}, text.Errorf(either.Line, "cannot tell whether %q has a decimal mark or a thousands separator: "+
		"pass --decimal point or --decimal comma", either.Cell(column))
}

// SureDecimal returns a column's decimal mark if the user or its own cells leave no doubt, and else "".
func (t *Table) SureDecimal(column int) string {
	switch point, comma, either := t.marks(column); {
	case t.Decimal != "":
		return t.Decimal
	case comma != nil && point == nil:
		return ","
	case comma == nil && (point != nil || either == nil):
		return "."
	}
	return ""
}

// groupsDigits reports whether the one mark in a column's numbers can only part thousands. With a fixed
// number of decimals no number would lack the mark, and with a free one none would end in a zero.
func (t *Table) groupsDigits(column int) bool {
	whole, padded := false, false
	for _, row := range t.Rows {
		switch cell := bare(row.Cell(column)); {
		case !IsNumber(cell) || cell == "0":
		case strings.ContainsAny(cell, ".,"):
			padded = padded || strings.HasSuffix(cell, "0")
		case len(strings.TrimLeft(cell, "+-")) > 3:
			return false
		default:
			whole = true
		}
	}
	return whole && padded
}

// marks returns a row whose decimal mark can only be a point, one where it can only be a comma, and one that could have either.
func (t *Table) marks(column int) (point, comma, either *Row) {
	for i := range t.Rows {
		row := &t.Rows[i]
		cell := bare(row.Cell(column))
		hasComma := strings.Contains(cell, ",")
		if !hasComma && (point != nil || !strings.Contains(cell, ".")) {
			continue
		}
		switch canPoint, canComma := withPoint.MatchString(cell), withComma.MatchString(cell); {
		case canPoint && canComma:
			// Only the locales that separate cells with ";" group digits with points.
			if either == nil && (hasComma || t.delimiter == ';') {
				either = row
			}
		case canPoint && point == nil:
			point = row
		case canComma && comma == nil:
			comma = row
		}
	}
	return point, comma, either
}

// clearDecimal returns the mark that the columns agree on, or "".
func (t *Table) clearDecimal() string {
	if t.agreed == nil {
		points, commas := false, false
		for column := range t.Columns {
			point, comma, _ := t.marks(column)
			points, commas = points || point != nil, commas || comma != nil
		}
		// As in marks, "1.234" has a decimal point unless something speaks against it.
		points = points || !commas && t.delimiter != ';' && slices.ContainsFunc(t.Rows, func(row Row) bool {
			return slices.ContainsFunc(row.Cells, func(cell string) bool { return strings.Contains(cell, ".") && IsNumber(cell) })
		})
		t.agreed = new(map[[2]bool]string{{true, false}: ".", {false, true}: ","}[[2]bool{points, commas}])
	}
	return *t.agreed
}

// UsualDecimal is the mark of a table whose writer never groups digits, unless a spreadsheet has saved it again.
func (t *Table) UsualDecimal() string {
	if t.delimiter == ',' && t.clearDecimal() != "," {
		return "."
	}
	return ""
}

// groupedCount matches 1,024 and 131 072.
var groupedCount = regexp.MustCompile(`^[1-9]\d{0,2}(?:(?:,\d{3})+|(?:\.\d{3})+|(?:[ \x{202f}\x{2009}'’]\d{3})+)$`)

// Count is Text for a column that counts something, where a mark before three digits parts thousands.
func (t *Table) Count(row Row, column int) string {
	cell := row.Cell(column)
	if !strings.ContainsAny(cell, ",. \u202f\u2009'’") || !groupedCount.MatchString(cell) || strings.Contains(cell, ".") && t.delimiter != ';' {
		return t.Text(row, column)
	}
	return strings.NewReplacer(",", "", ".", "").Replace(withoutSpaces(cell))
}

// Text returns a parameter's cell, with a point for the decimal comma of a table that has those.
func (t *Table) Text(row Row, column int) string {
	cell := withoutSpaces(row.Cell(column))
	if t.delimiter == ';' && strings.Contains(cell, ",") && withComma.MatchString(cell) && t.Decimal != "." {
		return strings.Replace(strings.ReplaceAll(cell, ".", ""), ",", ".", 1)
	}
	return cell
}

// IsNumber reports whether a cell is a number, with either decimal mark.
func IsNumber(cell string) bool {
	if cell == "" || cell[len(cell)-1] < '0' || cell[len(cell)-1] > '9' {
		return false
	}
	cell = withoutSpaces(cell)
	return cell[0] <= '9' && (strings.Trim(cell, "0123456789") == "" || withPoint.MatchString(cell) || withComma.MatchString(cell))
}

// Of returns a row's number, if its cell is a finite one.
func (n Numbers) Of(row Row) (float64, bool) { return n.In(row.Cell(n.column)) }

// In is Of for a cell of the column.
func (n Numbers) In(cell string) (float64, bool) {
	if !n.decimalComma && isPlain(cell) {
		number, err := strconv.ParseFloat(cell, 64)
		return number, err == nil
	}
	cell = bare(cell)
	switch {
	case n.decimalComma && withComma.MatchString(cell):
		cell = strings.Replace(strings.ReplaceAll(cell, ".", ""), ",", ".", 1)
	case strings.Contains(cell, ",") && withPoint.MatchString(cell):
		cell = strings.ReplaceAll(cell, ",", "")
	}
	// ParseFloat also takes hexadecimal, underscores, "inf" and "nan".
	if strings.ContainsAny(cell, "xX_nN") {
		return 0, false
	}
	number, err := strconv.ParseFloat(cell, 64)
	return number, err == nil
}

// bare is a cell's number with nothing but its digits and marks.
func bare(cell string) string {
	if isPlain(cell) {
		return cell
	}
	number, _ := Figure(cell)
	return withoutSpaces(number)
}

// isPlain spares most numbers the search for other spellings.
func isPlain(cell string) bool {
	for _, c := range []byte(cell) {
		if (c < '0' || c > '9') && c != '.' && c != 'e' && c != '-' {
			return false
		}
	}
	return true
}

func withoutSpaces(cell string) string {
	if strings.ContainsAny(cell, " \u202f\u2009'’−") && spaceGrouped.MatchString(cell) {
		return spaceInNumber.Replace(cell)
	}
	return cell
}

package table

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"gatehouse/warehouse/text"
)

// serialDays matches the days from 2009 to 2064, as spreadsheets count them.
var serialDays = regexp.MustCompile(`^[45]\d{4}([.,]\d+)?$`)

// serialDate reads a date that a spreadsheet has saved without its format.
func serialDate(cell string) (time.Time, bool) {
	if !serialDays.MatchString(cell) {
		return time.Time{}, false
	}
	days, _ := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64)
	return time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC).Add(time.Duration(days * 24 * float64(time.Hour))).Round(time.Second), true
}

// Times reads a column of dates, and returns the time of each spelling in it.
// Whether the day or the month comes first is settled for the column as a whole.
func (t *Table) Times(column int) (map[string]time.Time, error) {
	dayFirst, monthFirst := map[string]time.Time{}, map[string]time.Time{}
	var onlyDay, onlyMonth, either *Row
	for i := range t.Rows {
		row := &t.Rows[i]
		cell := row.Cell(column)
		if _, seen := dayFirst[cell]; seen || cell == "" {
			continue
		}
		byDay, byMonth := text.TimeReadings(cell)
		if serial, ok := serialDate(cell); ok {
			byDay, byMonth = serial, serial
		}
		dayFirst[cell], monthFirst[cell] = byDay, byMonth
		switch {
		case byDay.IsZero() && byMonth.IsZero():
			return nil, text.Errorf(row.Line, "%w", text.BadTime(cell))
		case byMonth.IsZero():
			onlyDay = row
		case byDay.IsZero():
			onlyMonth = row
		case !byDay.Equal(byMonth) && either == nil:
			either = row
		}
	}
	switch {
	case onlyDay != nil && onlyMonth != nil:
		return nil, text.Errorf(onlyMonth.Line, "%q puts the month first but %q on line %d the day: write dates like 2026-01-31",
			onlyMonth.Cell(column), onlyDay.Cell(column), onlyDay.Line)
	case onlyMonth != nil:
		return monthFirst, nil
	case onlyDay == nil && either != nil:
		return nil, text.Errorf(either.Line, "%w", text.BadTime(either.Cell(column)))
	}
	return dayFirst, nil
}

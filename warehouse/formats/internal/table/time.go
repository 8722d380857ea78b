package table

import (
	"time"

	"gatehouse/internal/text"
)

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

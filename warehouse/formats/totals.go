package formats

import (
	"regexp"
	"slices"
	"strings"

	"gatehouse/warehouse/formats/internal/gather"
	"gatehouse/warehouse/formats/internal/heading"
	"gatehouse/warehouse/formats/internal/table"
	"gatehouse/warehouse/text"
)

var (
	// No benchmark is called so. "total" in lower case may be a program's own last phase.
	sureSummary = regexp.MustCompile(`^(?:Totals?|TOTALS?|(?i:grand total|sub-?total|average|avg\.?|geo(?:metric)? ?mean)):?$`)
	// These may be operators, and sum up only in a row that says nothing else about itself.
	maybeSummary = regexp.MustCompile(`(?i)^(?:totals?|overall|sum|mean|median|min(?:imum)?|max(?:imum)?|std ?(?:dev)?|stdev|count):?$`)
	noteStart    = regexp.MustCompile(`(?i)^(?:[*†#(]|(?:notes?|source|generated|exported|measured)\b)`)
)

// dropTotalsAndNotes takes out the rows that people add to a sheet's results: totals, averages, and notes below it.
func (f *roleFinder) dropTotalsAndNotes() {
	if f.captured || isExported(f.Table) {
		return
	}
	end := len(f.Rows)
	for end > 1 && (f.isNote(f.Rows[end-1]) || f.isSummary(f.Rows[end-1])) {
		end--
	}
	var dropped []table.Row
	kept := f.Rows[:0]
	for i, row := range f.Rows {
		if i >= end || i > 0 && f.isSubtotal(row) {
			dropped = append(dropped, row)
		} else {
			kept = append(kept, row)
		}
	}
	f.Rows = kept
	if len(dropped) > 0 {
		f.in.warn(text.Errorf(dropped[0].Line, "left out rows that sum up or remark on the others, starting with %.60q", dropped[0].Cell(labelAt(dropped[0]))))
	}
}

func labelAt(row table.Row) int {
	return slices.IndexFunc(row.Cells, func(cell string) bool { return cell != "" })
}

func (f *roleFinder) isNote(row table.Row) bool {
	at := labelAt(row)
	label := row.Cell(at)
	if _, failed := failureIn(label); failed || table.IsFigure(label) {
		return false
	}
	if !slices.ContainsFunc(row.Cells[at+1:], func(cell string) bool { return cell != "" }) {
		// With nothing after it, a name may also be that of a benchmark that died.
		return noteStart.MatchString(label) || table.IsProse(row.Cells) || strings.Contains(label, " ") && f.lacksIdentity(row) && !row.Short
	}
	return !slices.ContainsFunc(row.Cells, isFailure) && table.IsProse(row.Cells) && (row.Short || noteStart.MatchString(label))
}

func (f *roleFinder) isSummary(row table.Row) bool {
	at := labelAt(row)
	label := row.Cell(at)
	if !sureSummary.MatchString(label) {
		return maybeSummary.MatchString(label) && f.lacksIdentity(row)
	}
	// A history has its "Total" in every run, and a sweep for every setting.
	hasSetting := slices.ContainsFunc(f.identifying(), func(i int) bool { return i != at && !isGap(row.Cell(i)) && !table.IsNumber(row.Cell(i)) })
	return f.lacksIdentity(row) || !hasSetting && f.count(at, label) == 1
}

// count says how often a label stands in a column, up to twice.
func (f *roleFinder) count(at int, label string) (n int) {
	for _, row := range slices.Backward(f.Rows) {
		if row.Cell(at) == label {
			if n++; n == 2 {
				break
			}
		}
	}
	return n
}

func (f *roleFinder) isSubtotal(row table.Row) bool {
	label := row.Cell(labelAt(row))
	return len(label) < 16 && strings.IndexByte("TGSAgsa", label[0]) >= 0 && sureSummary.MatchString(label) && f.lacksIdentity(row)
}

// lacksIdentity reports whether a row is empty, or has its label, where the first row has a setting or a date.
func (f *roleFinder) lacksIdentity(row table.Row) bool {
	at, first, others := labelAt(row), f.Rows[0], 0
	if cell := first.Cell(at); table.IsNumber(cell) || !gather.Time(cell).IsZero() {
		return true
	}
	for _, i := range f.identifying() {
		if i == at || first.Cell(i) == "" {
			continue
		}
		others++
		if !isGap(row.Cell(i)) {
			return false
		}
	}
	return others > 0
}

// identifying lists the columns that say which benchmark a row is of. It goes by the
// headings and the first row, since the roles depend on the rows that are left.
func (f *roleFinder) identifying() []int {
	if f.identity == nil {
		f.identity = []int{}
		for i, name := range f.Columns {
			first, role := f.Rows[0].Cell(i), f.stated(i).role
			describesValue := slices.Contains([]string{"value", "unit", "units", "better", "metric", "outcome", "message"}, name)
			if role == roleParam || role == "" && !describesValue && (f.heading(i).Kind == heading.Setting || !table.IsFigure(first) && !isFailure(first)) {
				f.identity = append(f.identity, i)
			}
		}
	}
	return f.identity
}

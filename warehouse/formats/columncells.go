package formats

import (
	"regexp"
	"slices"
	"strings"

	"gatehouse/warehouse/formats/internal/heading"
	"gatehouse/warehouse/formats/internal/table"
	"gatehouse/warehouse/result"
	"gatehouse/warehouse/text"
)

// looksMeasured matches a number with a unit or a spread after it, which must not pass for a parameter's text.
var looksMeasured = regexp.MustCompile(`^[-+$]?\d+(([.,]\d+)+ ?(\pL|±|\+|%)|[.,]\d+$| ?[%±]| ([mnuµ]?s|\pL+/s)$)`)

// holdsText reports whether a column has words where a measurement would have numbers and failures.
func (f *roleFinder) holdsText(at int) bool {
	numbers, texts := f.countCells(at)
	return texts > numbers || numbers == 0 && f.heading(at).Kind != heading.Measure
}

func (f *roleFinder) countCells(at int) (numbers, texts int) {
	measure := f.heading(at).Kind == heading.Measure
	for _, row := range f.Rows {
		if cell := row.Cell(at); table.IsNumber(cell) || looksMeasured.MatchString(cell) || measure && table.IsFigure(cell) {
			numbers++
		} else if cell != "" && !isFailure(cell) && (!measure || !isGap(cell)) {
			texts++
		}
	}
	return numbers, texts
}

func (f *roleFinder) holdsDates(at int) bool {
	return !slices.ContainsFunc(f.Rows, func(row table.Row) bool {
		return isFailure(row.Cell(at)) || table.IsFigure(row.Cell(at))
	})
}

// holdsMoments accepts dates with a time of day. A bare date may be the release of a model.
func (f *roleFinder) holdsMoments(at int) bool {
	if len(f.Rows) == 0 || !strings.Contains(f.Rows[0].Cell(at), ":") {
		return false
	}
	dayFirst, monthFirst := text.TimeReadings(f.Rows[0].Cell(at))
	return !dayFirst.IsZero() || !monthFirst.IsZero()
}

var clock = regexp.MustCompile(`^\d\d?:\d\d:\d\d`)

// holdsClocks accepts times of day with no date.
func (f *roleFinder) holdsClocks(at int) bool {
	return len(f.Rows) > 0 && clock.MatchString(f.Rows[0].Cell(at))
}

// countsRepeats accepts a "run" of 1, 2, 3 in a table with no history: as ids, next week's would clash with these.
func (f *roleFinder) countsRepeats(at int) bool {
	return f.Index("commit") < 0 && f.Index("date") < 0 && !slices.ContainsFunc(f.Rows, func(row table.Row) bool {
		return len(row.Cell(at)) > 3 || !table.IsNumber(row.Cell(at))
	})
}

// unitInCells returns the unit that a column's first figure is written with, or "".
func (f *roleFinder) unitInCells(at int) string {
	for _, row := range f.Rows {
		if number, unit := table.Figure(row.Cell(at)); table.IsNumber(number) {
			return unit
		}
	}
	return ""
}

func isTimeOrRate(unit string) bool {
	parsed := result.ParseUnit(unit)
	return parsed.Better() == result.Higher || strings.HasPrefix(parsed.Base+"/", "s/")
}

// isFlag accepts a column such as "success" or "error", unless it holds a count or a measured error.
func (f *roleFinder) isFlag(c *tableColumn) bool {
	_, named := failureFlags[c.name]
	return named && (strings.HasPrefix(c.name, "exit") || strings.HasPrefix(c.name, "return") || !slices.ContainsFunc(f.Rows, func(row table.Row) bool {
		cell := row.Cell(c.at)
		return table.IsFigure(cell) && (cell != "0" && cell != "1" || c.name == "error" || c.name == "failed")
	}))
}

func (f *roleFinder) varies(at int) bool {
	return slices.ContainsFunc(f.Rows, func(row table.Row) bool { return row.Cell(at) != f.Rows[0].Cell(at) })
}

// namesRuns reports whether the table may hold several runs.
func (f *roleFinder) namesRuns() bool {
	return f.has("run") || f.has("commit") || f.has("time") || slices.ContainsFunc(f.Titles, func(title string) bool {
		other := otherNames[heading.Whole(title)]
		return other == "commit" || other == "time"
	})
}

// holdsChecks accepts a column such as "correctness", whose every cell says that its row passed or failed.
func (f *roleFinder) holdsChecks(at int) bool {
	return !slices.ContainsFunc(f.Rows, func(row table.Row) bool {
		return !isGap(row.Cell(at)) && !isSuccess(row.Cell(at)) && !isFailure(row.Cell(at)) && !isFailedCheck(row.Cell(at))
	})
}

// holdsUnlimited accepts a column with "inf", which is how load generators write a rate with no limit.
func (f *roleFinder) holdsUnlimited(at int) bool {
	return slices.ContainsFunc(f.Rows, func(row table.Row) bool { return strings.EqualFold(row.Cell(at), "inf") })
}

// holdsOutput accepts texts of several lines that stand after a measurement, such as a model's answers.
func (f *roleFinder) holdsOutput(at int) bool {
	return !f.followsParameter(at) && slices.ContainsFunc(f.Rows, func(row table.Row) bool { return strings.Contains(row.Cell(at), "\n") })
}

// describesWinner is true, in a tuner's table, of the column that names the kernel it picked and of those to its right.
// The next run may pick another, and has to be judged against this one. A table that lists several for one problem compares them.
func (f *roleFinder) describesWinner(at int) bool {
	pick := slices.IndexFunc(f.Titles[:at+1], heading.IsPick)
	if pick <= 0 {
		return false
	}
	problems := map[string]bool{}
	for _, row := range f.Rows {
		var settings []string
		for _, c := range f.columns[:pick] {
			if c.role == roleParam || slices.Contains(plainColumns, c.role) {
				settings = append(settings, row.Cell(c.at))
			}
		}
		problems[strings.Join(settings, "\n")] = true
	}
	return len(problems) == len(f.Rows) && !problems[""]
}

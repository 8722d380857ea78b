package formats

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gatehouse/warehouse/formats/internal/table"
	"gatehouse/warehouse/result"
	"gatehouse/warehouse/text"
)

// errSameSeries stops the reading of tables that only their titles tell apart.
var errSameSeries = errors.New("two tables measure the same series")

// A sheet is one text with tables in it: a file, or a sheet of a workbook.
type sheet struct{ name, content string }

func (s sheet) locate(err error) error {
	if s.name == "" {
		return err
	}
	return fmt.Errorf("sheet %q: %w", s.name, err)
}

func parseTable(in *input) ([]result.Run, error) {
	return readSheets(in, []sheet{{content: in.content}})
}

// readSheets reads every table into the same runs. Where tables under different titles measure the same series,
// it starts again and makes the titles a parameter.
func readSheets(in *input, sheets []sheet) (runs []result.Run, err error) {
	var warnings []error
	for _, byTitle := range []bool{false, true} {
		attempt := *in
		warnings = nil
		r := tableRuns{in: &attempt, byTitle: byTitle}
		for _, s := range sheets {
			attempt.warn = func(warning error) { warnings = append(warnings, s.locate(warning)) }
			if err = r.readSheet(s); err != nil {
				err = s.locate(err)
				break
			}
		}
		if !errors.Is(err, errSameSeries) {
			if err = cmp.Or(err, r.ambiguity.err()); err == nil {
				runs = r.all()
			}
			if byTitle {
				warnings = append(warnings, fmt.Errorf("several tables measure the same series, so their titles are the parameter %q", titleParam))
			}
			break
		}
	}
	for _, warning := range warnings {
		in.warn(warning)
	}
	return runs, err
}

func (r *tableRuns) readSheet(s sheet) error {
	r.sheet, r.outline = s, headingsOf(s.content)
	first := findTable(r.in, s.content)
	isFirst := func(t *table.Table) bool {
		return t.HeaderLine == first.HeaderLine && slices.Equal(t.Titles, first.Titles)
	}
	candidates := table.Candidates(s.content)
	for {
		var t *table.Table
		warned := false
		for next := range candidates {
			if isFirst(next) || next.HeaderLine != first.HeaderLine && isFurtherTable(r.in, next) {
				t = next
				break
			}
			if !warned && next.HeaderLine != first.HeaderLine && (hasRows(next) || next.IsRuled()) {
				warned = true
				r.in.warn(leftOutTable(next, flagsFor(r.in, next)))
			}
		}
		if t == nil {
			return nil
		}
		t.FirstRow() // for its units
		rest, err := t.ReadUntil(func(next *table.Table) bool { return isFirst(next) || startsTable(t, next) }, r.in.warn)
		if err == nil {
			err = r.read(roleFinder{Table: t, in: r.in})
		}
		// One table of a report may hold only shares or counts.
		if question, ok := errors.AsType[noMeasurementError](err); ok && len(r.runs) > 0 {
			r.in.warn(leftOutTable(t, question.flags))
			err = nil
		}
		if err != nil || rest == nil {
			return err
		}
		candidates = rest
	}
}

func leftOutTable(t *table.Table, flags string) error {
	return text.Errorf(t.HeaderLine, "left out a table whose headings name no measurement: to read it, %s", flags)
}

// settingsHeader heads a list of settings, whose "value" is no measurement.
var settingsHeader = regexp.MustCompile(`^(key|param|parameter|setting|config|configuration|option|property|field|item)s?$`)

// isFurtherTable accepts the tables of results that stand above or below the one that the file was recognised by.
func isFurtherTable(in *input, t *table.Table) bool {
	listsSettings := t.Index("value") > 0 && settingsHeader.MatchString(t.Columns[t.Index("value")-1]) && t.Index("unit") < 0
	return !listsSettings && hasRows(t) && (isPlainHeader(t.Columns) || namesMeasurement(in, t))
}

// startsTable tells the header of another table from a row of this one that has no numbers.
func startsTable(t, next *table.Table) bool {
	if next.IsRuled() && next.FollowsGap(t) {
		return true
	}
	if !hasRows(next) {
		return false
	}
	sameShape := len(next.Titles) == len(t.Titles) && next.Delimiter() == t.Delimiter()
	// A failed row has a failure or a gap where the others have a number.
	wordForNumber := false
	for i, cell := range next.Titles[:min(len(t.Titles), len(next.Titles))] {
		underNumber := table.IsFigure(t.Rows[0].Cell(i)) || table.IsFigure(t.Rows[len(t.Rows)-1].Cell(i))
		if sameShape && (isFailure(cell) || underNumber && i > 0 && isGap(cell) && !next.FollowsGap(t)) || underNumber && isFailure(cell) && !namesColumns(next) {
			return false
		}
		wordForNumber = wordForNumber || underNumber && !isGap(cell) && !isFailure(cell)
	}
	if next.FollowsGap(t) {
		return namesColumns(next) && (wordForNumber || !sameShape) || wordForNumber && !table.IsProse(next.Titles)
	}
	return wordForNumber && namesColumns(next)
}

// namesColumns is true of a line with a word that only a heading would have.
func namesColumns(t *table.Table) bool {
	return slices.ContainsFunc(t.Titles, isMeasureTitle)
}

const titleParam = "table"

// passingRemark matches a line above a table that says when it was measured, and not what.
var passingRemark = regexp.MustCompile(`(?i)\b(run|trial|rep|repeat|iter|iteration|step|epoch|round|attempt|seed) ?#?\d|\d:\d\d|\d{4}-\d\d-\d\d|\d ?([mnuµ]?s|sec|seconds|%)(\W|$)|\.\.\.$|.{80}\.$|.{160}`)

// titleOf names the table that a row is of, or returns "".
func (t *rowReader) titleOf(row table.Row) string {
	section := t.outline.sectionAt(row.Line)
	if last := &t.lastTitle; !last.known || last.written != row.Title || last.section != section {
		parts := slices.DeleteFunc(slices.Compact(append(t.outline.path(section), row.Title)), passingRemark.MatchString)
		parts = slices.DeleteFunc(slices.Insert(parts, 0, t.sheet.name), func(part string) bool { return part == "" })
		*last = knownTitle{true, section, row.Title, strings.Join(parts, "/")}
	}
	return t.lastTitle.name
}

// knownTitle is the name that was last worked out, and from what.
type knownTitle struct {
	known         bool
	section       int
	written, name string
}

// checkTitle keeps two tables' results from being taken for samples of one benchmark.
func (t *rowReader) checkTitle(run *tableRun, row table.Row, series result.Series) error {
	title := t.titleOf(row)
	if title == "" || t.byTitle {
		return nil
	}
	if first, seen := run.titles[series.Key()]; seen && first != title {
		return errSameSeries
	}
	run.titles = withParam(run.titles, series.Key(), title)
	return nil
}

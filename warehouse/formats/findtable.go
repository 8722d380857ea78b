package formats

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"gatehouse/warehouse/formats/internal/heading"
	"gatehouse/warehouse/formats/internal/jsontree"
	"gatehouse/warehouse/formats/internal/table"
	"gatehouse/warehouse/result"
	"gatehouse/warehouse/text"
)

// startsAsPlainTable spares the most common large file the other recognisers.
func startsAsPlainTable(in *input) bool {
	first, _, _ := strings.Cut(in.content, "\n")
	return table.Find(first, isPlainHeader) != nil
}

// isPlainHeader accepts a header with a misspelt column, so that the error can name it.
func isPlainHeader(columns []string) bool {
	found := 0
	for _, wanted := range []string{"benchmark", "unit", "value"} {
		if slices.Contains(columns, wanted) {
			found++
		}
	}
	return found >= 2
}

func isTable(in *input) bool { return findTable(in, in.content) != nil }

// findTable looks for a plain header, or else for one that names a measurement and has a row of numbers below it.
func findTable(in *input, content string) *table.Table {
	if t := table.Find(content, isPlainHeader); t != nil {
		return t
	}
	for t := range table.Candidates(content) {
		if (hasRows(t) || t.HeaderLine == 1 && t.IsEmpty()) && namesMeasurement(in, t) {
			return t
		}
	}
	return nil
}

func namesMeasurement(in *input, t *table.Table) bool {
	return hasStatedColumn(in, t) || slices.ContainsFunc(t.Titles, isMeasureTitle) || isExported(t) || statesUnits(t)
}

func hasStatedColumn(in *input, t *table.Table) bool {
	return slices.ContainsFunc(t.Columns, func(column string) bool { return in.layout.Columns[column].role != "" })
}

func isMeasureTitle(title string) bool {
	return strings.EqualFold(title, "value") || heading.OfColumn(title).Kind == heading.Measure
}

// statesUnits accepts a table whose headings are bare but whose first rows show times or rates.
func statesUnits(t *table.Table) bool {
	const mostTitleLines = 4
	standsAlone := t.HeaderLine <= mostTitleLines || t.IsRuled()
	// The lines of a log have their times one below the other, with no header, as those of `go test` do.
	return !slices.ContainsFunc(t.Titles, looksMeasured.MatchString) && !slices.Contains(t.Titles, "ok") && !slices.Contains(t.Titles, "?") &&
		(t.Units != nil || standsAlone && slices.ContainsFunc(t.FirstRow(), isTimed))
}

func isTimed(cell string) bool {
	_, unit := table.Figure(cell)
	return isTimeOrRate(unit) && looksMeasured.MatchString(cell)
}

var sentence = regexp.MustCompile(`: |[{}=]|(\S+ ){8}`)

// hasRows tells a header from a title or a line of a log that happens to hold a comma.
func hasRows(t *table.Table) bool {
	row := t.FirstRow()
	failed := slices.ContainsFunc(row, isFailure)
	filled := len(slices.DeleteFunc(slices.Clone(t.Titles), func(title string) bool { return title == "" }))
	return filled >= 2 && (len(row) >= filled && len(row) <= len(t.Titles)+1 && slices.ContainsFunc(row, table.IsFigure) || failed) &&
		(t.IsRuled() || !slices.ContainsFunc(t.Titles, sentence.MatchString) && !slices.ContainsFunc(t.Titles, isTimed) && !isLogLine(t.Titles, row))
}

var figures = regexp.MustCompile(`[-+]?\d[\d.]*(?:e[-+]?\d+)?`)

// isLogLine is true of a line that, like the next, has each figure beside its own label, as in "loss 0.67 | 2224 img/s".
func isLogLine(titles, row []string) bool {
	alike := 0
	for i, title := range titles[:min(len(titles), len(row))] {
		if shape := figures.ReplaceAllString(title, "0"); figures.MatchString(title) && shape == figures.ReplaceAllString(row[i], "0") {
			alike++
		}
	}
	return 2*alike > len(titles)
}

// readPrintedTables gives a file in no known format a second reading, with its boxes and aligned columns as cells.
// Many a log has such a table that holds no results, such as that of ps, so a failure leaves the file an unknown one.
func readPrintedTables(in *input, unknown error) ([]result.Run, error) {
	content := table.WithTabs(in.log())
	if content == in.log() {
		return nil, unknown
	}
	var warnings []error
	again := newInput(in.name, content, in.options)
	again.warn = func(warning error) { warnings = append(warnings, warning) }
	runs, err := again.read()
	isOfSpeed := func(res result.Result) bool {
		return isTimeOrRate(res.Unit) || heading.IsPace(res.Metric) || res.Metric == result.SuiteMetric
	}
	switch {
	case err != nil:
		return nil, unknownKind{err}
	case len(in.layout.Columns) == 0 && !slices.ContainsFunc(runs[0].Results, isOfSpeed):
		return nil, unknown
	}
	for _, warning := range warnings {
		in.warn(warning)
	}
	return runs, nil
}

// unknownFormat is the error for a file that no format recognises.
func unknownFormat(in *input) error {
	if strings.HasPrefix(in.content, "version https://git-lfs.github.com/spec/") {
		return unknownKind{errors.New("this is a pointer to a file in Git LFS: run git lfs pull")}
	}
	if _, err := in.json(); err != nil && strings.IndexAny(strings.TrimSpace(in.log()), "{[") == 0 {
		return err
	}
	if strings.HasPrefix(strings.Join(strings.Fields(in.content[:min(len(in.content), 1<<15)]), ""), strings.Repeat("[", jsontree.MaxDepth+1)) {
		return text.Errorf(1, "the JSON is nested deeper than the limit of %d levels", jsontree.MaxDepth)
	}
	for t := range table.Candidates(in.content) {
		if hasRows(t) {
			return text.Errorf(t.HeaderLine, "%w, unless this is a table's header: then %s", ErrUnknownFormat, flagsFor(in, t))
		}
	}
	if len(in.layout.Patterns) > 0 {
		return text.Errorf(1, "%w, and no line matches the pattern %s: check it against the log", ErrUnknownFormat, strings.TrimPrefix(in.layout.Patterns[0].Regexp.String(), "(?m)"))
	}
	return text.Errorf(1, `%w: docs/formats.md lists those, and shows how a "pattern" in gatehouse.yaml reads any other log`, ErrUnknownFormat)
}

// flagsFor says how to read a table whose headings name no measurement.
func flagsFor(in *input, t *table.Table) string {
	quiet := *in
	quiet.warn = func(error) {}
	_, _ = t.ReadUntil(func(next *table.Table) bool { return startsTable(t, next) }, quiet.warn) // the rows above a bad one will do
	roles := roleFinder{Table: t, in: &quiet}
	if question, ok := errors.AsType[noMeasurementError](roles.find()); ok {
		return question.flags
	}
	return anyColumnHint
}

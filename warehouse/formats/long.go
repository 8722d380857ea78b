package formats

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"gatehouse/warehouse/formats/internal/heading"
	"gatehouse/warehouse/formats/internal/repeats"
	"gatehouse/warehouse/formats/internal/table"
	"gatehouse/warehouse/result"
	"gatehouse/warehouse/text"
)

// ErrReadWhole is wrapped by the error for a file that only Read can take.
var ErrReadWhole = errors.New("it has to be read whole")

func readWhole(reason string) error { return fmt.Errorf("%w, since %s", ErrReadWhole, reason) }

// LongTable reads a table with a column "value" for package bulk, without seeing all of it. Most rows differ from an
// earlier one only in their run and their number. So it reads examples as Read would, and takes only the number from the rest.
type LongTable struct {
	// Shape is what the first rows show. The examples are held to it.
	Shape TableShape

	in       *input
	header   string
	reader   *rowReader
	examples []example
	places   []seriesPlace
	visit    int
}

// TableShape says which of a long table's columns tell what.
type TableShape struct {
	Delimiter, Decimal string
	Width, Value       int
	// Unknown columns have to agree between a series' repeats. Any other that is not listed is ignored.
	Run, Series, Unknown []int
	Names                []int // those of Series in which any difference makes another series
}

// LongRow is a row that says the same of its series as one of the examples.
type LongRow struct {
	Line, Example int
	Value         string // empty if it is the example's
	Unknown       string // those cells, in some spelling, with commas between them
}

type example struct {
	result.Result
	adjusted result.Result // by the layout
	unit     result.Unit   // as written
	series   int
}

// seriesPlace is where a series stands in the results and the rows of one call of Results.
type seriesPlace struct{ visit, result, firstRow int }

// LongTable starts to read a table from its first lines.
func (o Options) LongTable(name, head string) (*LongTable, error) {
	t := &LongTable{in: newInput(name, "", o)}
	t.in.warn = func(error) {} // the examples give the same warnings
	t.header, head, _ = strings.Cut(head, "\n")
	rows, err := t.split(head)
	if err == nil {
		t.Shape, err = t.prepare(rows)
	}
	if err != nil && !errors.Is(err, ErrReadWhole) {
		err = readWhole("of its first rows: " + err.Error())
	}
	return t, err
}

func (t *LongTable) split(body string) (*table.Table, error) {
	content, err := text.Read(strings.NewReader(t.header+"\n"+body), MaxFileBytes)
	if err != nil {
		return nil, readWhole("it is not plain UTF-8")
	}
	rows := table.Find(content, isPlainHeader)
	if rows == nil || rows.HeaderLine != 1 || rows.Delimiter() == 0 || rows.Index("value") < 0 || t.in.layout.Files != "" {
		return nil, readWhole(`its first line is not a header with "benchmark", "unit" and "value"`)
	}
	if err := rows.ReadRows(func(error) {}); err != nil || len(rows.Rows) == 0 {
		return nil, readWhole("not all its lines are rows")
	}
	rows.Decimal = string(t.in.layout.Decimal)
	return rows, nil
}

func (t *LongTable) prepare(rows *table.Table) (shape TableShape, err error) {
	roles, count := roleFinder{Table: rows, in: t.in}, len(rows.Rows)
	shape = TableShape{Delimiter: string(rows.Delimiter()), Width: len(rows.Columns), Value: rows.Index("value")}
	if shape.Decimal = rows.SureDecimal(shape.Value); shape.Decimal == "" {
		return shape, readWhole("its first rows do not show how its numbers are written: pass --decimal")
	}
	t.reader, err = (&tableRuns{in: t.in}).prepare(&roles)
	switch {
	case len(rows.Rows) < count:
		return shape, readWhole("some rows may sum up or remark on the others")
	case err != nil:
		return shape, err
	case t.reader.index["value"] != shape.Value || len(t.reader.measures) > 1:
		return shape, readWhole(`it has measurements outside the column "value"`)
	}
	for _, c := range roles.columns {
		// Examples cannot tell whether most of a column's cells are text.
		byMajority := c.inferred && (rows.Index("benchmark") < 0 || otherNames[heading.Whole(rows.Titles[c.at])] == "outcome")
		if byMajority {
			if numbers, texts := roles.countCells(c.at); numbers > 0 && texts > 0 {
				return shape, readWhole(fmt.Sprintf("%q holds both numbers and text: say what it is with --column", rows.Titles[c.at]))
			}
		}
		switch leftOut := c.role == roleUnknown || c.role == roleIgnore; {
		case slices.Contains([]string{"run", "commit", "time", "branch", "testbed", "suite", "role", roleVersion}, c.role):
			shape.Run = append(shape.Run, c.at)
		case c.role != "value" && (!leftOut || byMajority):
			shape.Series = append(shape.Series, c.at)
		}
		if slices.Contains([]string{"benchmark", "metric", roleParam}, c.role) {
			shape.Names = append(shape.Names, c.at)
		}
		if c.role == roleUnknown {
			shape.Unknown = append(shape.Unknown, c.at)
		}
	}
	return shape, nil
}

// ReadExamples takes the text of some rows and their line numbers. Among them must be the first row with each set of cells
// in Shape.Run, the first with each in Shape.Series, and the last row. A value that is not a number with the table's
// decimal mark counts as a cell of the series, and so does whether it has that mark.
// It returns the runs, without their results, and the index of each example's run.
func (t *LongTable) ReadExamples(body string, lines []int) (runs []result.Run, runOf []int, err error) {
	rows, err := t.split(body)
	if err != nil {
		return nil, nil, err
	} else if len(rows.Rows) != len(lines) {
		return nil, nil, readWhole("not all its lines are rows")
	}
	for i := range lines {
		rows.Rows[i].Line = lines[i]
	}
	t.in = newInput(t.in.name, "", t.in.options)
	if shape, err := t.prepare(rows); err != nil {
		return nil, nil, err
	} else if fmt.Sprint(shape) != fmt.Sprint(t.Shape) {
		return nil, nil, readWhole("its first rows do not show what its columns hold: pass --column or --decimal")
	}
	numbers, firsts, series := map[*tableRun]int{}, []table.Row{}, map[string]int{}
	for _, row := range rows.Rows {
		run, err := t.readExample(row, series)
		if err != nil {
			return nil, nil, text.Errorf(row.Line, "%w", err)
		}
		if _, known := numbers[run]; !known {
			numbers[run], firsts = len(firsts), append(firsts, row)
		}
		changed := func(c tableColumn) bool { return row.Cell(c.at) != firsts[numbers[run]].Cell(c.at) }
		if t.reader.merged.under != nil || slices.ContainsFunc(t.reader.versions, changed) {
			return nil, nil, readWhole(fmt.Sprintf("the meaning of line %d depends on the rows around it", row.Line))
		}
		runOf = append(runOf, numbers[run])
	}
	t.places, runs = make([]seriesPlace, len(series)), t.reader.all()
	for i := range runs {
		if err := plainTable.describe(t.in, &runs[i]); err != nil {
			return nil, nil, err
		}
	}
	if t.in.options.Recognised != nil {
		t.in.options.Recognised(plainTable.description)
	}
	return runs, runOf, nil
}

func (t *LongTable) readExample(row table.Row, series map[string]int) (*tableRun, error) {
	run, err := t.reader.runOf(row)
	if err != nil {
		return nil, err
	}
	return run, t.reader.resultsOf(run, row, func(res result.Result) error {
		unit := result.ParseUnit(res.Unit)
		if err := t.reader.normalize(row, &res); err != nil {
			return err
		}
		if _, known := series[res.Key()]; !known {
			series[res.Key()] = len(series)
		}
		e := example{Result: res, adjusted: res, unit: unit, series: series[res.Key()]}
		err := errors.Join(new(repeats.Merger).Add(res), t.in.layout.adjust(&e.adjusted)) // the first for its limits
		t.examples = append(t.examples, e)
		return err
	})
}

// Example returns the result of one of the examples.
func (t *LongTable) Example(i int) result.Result { return t.examples[i].adjusted }

// Results returns the results of all the rows of one run.
func (t *LongTable) Results(rows []LongRow) ([]result.Result, error) {
	t.visit++
	results, values := make([]result.Result, 0, min(len(rows), len(t.places))), make([]float64, len(rows))
	for i, row := range rows {
		e := &t.examples[row.Example]
		res, place := e.Result, &t.places[e.series]
		err := t.takeValue(&res, e.unit, row.Value, values[i:i+1:i+1])
		if err == nil && place.visit == t.visit {
			err = t.repeat(&results[place.result], res, rows[place.firstRow], row)
		} else {
			*place, results = seriesPlace{t.visit, len(results), i}, append(results, res)
		}
		if err != nil {
			return nil, text.Errorf(row.Line, "%w", err)
		}
	}
	for i, row := range rows {
		e := &t.examples[row.Example]
		if place := t.places[e.series]; place.firstRow == i {
			res := &results[place.result]
			res.Params, res.Better = e.adjusted.Params, e.adjusted.Better
			if res.Value != nil && res.Outcome == result.OK {
				continue // takeValue has checked it
			}
			res.Normalize()
			if err := res.Check(); err != nil {
				return nil, fmt.Errorf("%s: %w", res.Series, err)
			}
		}
	}
	return results, nil
}

// takeValue puts a row's number into room, and that where the example has its own.
func (t *LongTable) takeValue(res *result.Result, unit result.Unit, cell string, room []float64) error {
	if cell == "" || res.Outcome != result.OK {
		return nil
	}
	number, ok := t.reader.measures[0].numbers.In(cell)
	if !ok {
		return notANumber(cell)
	}
	if room[0] = unit.ToBase(number); res.Value == nil {
		res.Warmup = room
		return nil
	}
	res.Value = &room[0]
	return res.Check()
}

func (t *LongTable) repeat(merged *result.Result, res result.Result, first, row LongRow) error {
	if first.Unknown != row.Unknown {
		cells := strings.Split(first.Unknown, ",")
		var differing []string
		for i, cell := range strings.Split(row.Unknown, ",") {
			if cell != cells[i] {
				differing = append(differing, t.reader.Columns[t.Shape.Unknown[i]])
			}
		}
		return differIn(differing, first.Line, res.Series)
	}
	return repeats.Merge(merged, res)
}

package formats

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"gatehouse/warehouse/formats/internal/heading"
	"gatehouse/warehouse/formats/internal/repeats"
	"gatehouse/warehouse/formats/internal/table"
	"gatehouse/warehouse/result"
	"gatehouse/warehouse/text"
)

// tableRuns turns the rows of a file's tables into runs.
type tableRuns struct {
	in        *input
	runs      []*tableRun
	byKey     map[runKey]*tableRun
	sheet     sheet       // the one being read
	outline   pageOutline // of that sheet
	byTitle   bool        // whether a table's title is a parameter
	ambiguity ambiguity
}

type runKey struct{ id, commit, time, branch, testbed, suite, role string }

type tableRun struct {
	result.Run
	line     int
	results  repeats.Merger
	firstRow map[string]table.Row // by series, if the table has unknown columns
	titles   map[string]string    // by series, of the table that it is in
	steps    map[string][]int     // by series, the number of each sample's step, if a pattern gives it
}

func (r *tableRuns) all() []result.Run {
	runs := make([]result.Run, len(r.runs))
	for i, run := range r.runs {
		runs[i] = run.Run
		if runs[i].Results = run.results.Results(); run.steps != nil {
			runs[i].Results = withPace(runs[i].Results, run.steps)
		}
	}
	return runs
}

// rowReader reads one table. A long table has one measurement, its column "value".
type rowReader struct {
	*table.Table
	*tableRuns
	index                     map[string]int
	params, measures, unknown []tableColumn
	shown, flags, versions    []tableColumn
	byMetric                  map[string]metricHeading // what the names of metrics say
	leadMetric                string                   // the first in a long table that is not incidental
	lastTitle                 knownTitle
	merged                    mergedCells
	times                     map[string]time.Time
	benchmark                 string // of rows that name none
	stepAt                    int    // the column that numbers steps, or -1
}

func (r *tableRuns) read(roles roleFinder) error {
	t, err := r.prepare(&roles)
	if err != nil {
		return err
	}
	for _, run := range r.runs {
		clear(run.firstRow)
	}
	for _, row := range t.Rows {
		if err := t.add(row); err != nil {
			return text.Errorf(row.Line, "%w", err)
		}
	}
	return nil
}

// prepare settles what the columns hold, and how they write it.
func (r *tableRuns) prepare(roles *roleFinder) (t *rowReader, err error) {
	if err := roles.find(); err != nil {
		return nil, err
	}
	t = &rowReader{Table: roles.Table, tableRuns: r, index: map[string]int{}, byMetric: map[string]metricHeading{}}
	for _, column := range plainColumns {
		t.index[column] = slices.IndexFunc(roles.columns, func(c tableColumn) bool { return c.role == column })
	}
	t.stepAt = slices.IndexFunc(roles.columns, func(c tableColumn) bool {
		return roles.captured && c.role != roleParam && slices.Contains(stepGroups, t.Columns[c.at])
	})
	for _, c := range roles.columns {
		if c.doubtful {
			t.unknown = append(t.unknown, c)
		}
		switch c.role {
		case roleParam:
			c.counts, c.checks = heading.Counts(c.name), c.inferred && t.index["value"] < 0 && roles.holdsChecks(c.at)
			t.params = append(t.params, c)
		case roleFlag:
			t.flags = append(t.flags, c)
		case roleVersion:
			t.versions, t.unknown = append(t.versions, c), append(t.unknown, c)
		case roleUnknown:
			t.unknown = append(t.unknown, c)
		case roleMeasure, roleShown, "value":
			if c.numbers, err = t.Numbers(c.at); err != nil {
				return nil, err
			}
			if c.inCells = roles.unitInCells(c.at); c.role == roleShown {
				t.shown = append(t.shown, c)
			} else {
				t.measures = append(t.measures, c)
			}
		case roleIgnore:
		default:
			if first := t.index[c.role]; first != c.at {
				return nil, text.Errorf(t.HeaderLine, "both %q and %q are said to hold the %s: make one a param, or ignore it", t.Titles[first], t.Titles[c.at], c.role)
			}
		}
	}
	if t.times, err = t.Times(t.index["time"]); err != nil {
		return nil, err
	}
	t.findLeadMetric()
	if t.index["benchmark"] < 0 {
		t.benchmark = r.in.benchmarkOrFileName()
	}
	return t, nil
}

func (t *rowReader) cell(row table.Row, column string) string { return row.Cell(t.index[column]) }

func (t *rowReader) add(row table.Row) error {
	run, err := t.runOf(row)
	if err != nil {
		return err
	}
	return t.resultsOf(run, row, func(res result.Result) error { return t.keep(run, row, res) })
}

// resultsOf calls keep with each of a row's results, in the unit that it is written in.
func (t *rowReader) resultsOf(run *tableRun, row table.Row, keep func(result.Result) error) error {
	shared := result.Result{
		Series:  result.Series{Benchmark: cmp.Or(t.cell(row, "benchmark"), t.benchmark), Metric: t.cell(row, "metric")},
		Unit:    cmp.Or(t.cell(row, "unit"), t.in.layout.Unit),
		Better:  result.Direction(strings.ToLower(t.cell(row, "better"))),
		Outcome: outcomeIn(t.cell(row, "outcome")),
		Message: t.cell(row, "message"),
	}
	for _, c := range t.params {
		value := t.Text(row, c.at)
		if c.counts {
			value = t.Count(row, c.at)
		}
		if c.checks && isFailedCheck(value) {
			// Without the parameter, the failure stands for the series that has passed so far.
			shared.Outcome, shared.Message = result.Failed, t.Titles[c.at]+": "+value
		} else if value != "" {
			shared.Params = withParam(shared.Params, c.name, value)
		}
	}
	if t.byTitle && t.titleOf(row) != "" {
		shared.Params = withParam(shared.Params, titleParam, t.titleOf(row))
	}
	if err := t.describe(run, row, &shared); err != nil {
		return err
	}
	if shared.Outcome != result.OK && shared.Benchmark == run.Suite && t.index["value"] < 0 {
		shared.Metric = result.SuiteMetric
		return keep(shared)
	}
	for _, c := range t.measures {
		res := shared
		res.Unit, res.Better = cmp.Or(c.unit, res.Unit), cmp.Or(res.Better, c.better)
		if c.role == roleMeasure {
			c.nameIn(&res)
		}
		measured, err := t.measure(row, c, &res)
		if measured && err == nil {
			err = keep(res)
		}
		if err != nil {
			return err
		}
	}
	return t.showBeside(row, shared, keep)
}

// nameIn names a result of a wide table, after the metric that its row may name.
func (c tableColumn) nameIn(res *result.Result) {
	if c.restates != "" {
		res.Restates = strings.TrimSpace(res.Metric + " " + c.restates)
	}
	res.Metric = strings.TrimSpace(res.Metric + " " + c.name)
}

// showBeside keeps the numbers that are not judged. They have no part in whether the row failed.
func (t *rowReader) showBeside(row table.Row, shared result.Result, keep func(result.Result) error) error {
	for _, c := range t.shown {
		if value, ok := c.numbers.Of(row); ok && shared.Outcome == result.OK {
			_, unit := table.Figure(row.Cell(c.at))
			res := result.Result{Series: shared.Series, Unit: cmp.Or(unit, c.unit, c.inCells), Value: &value}
			c.nameIn(&res)
			if err := keep(res); err != nil {
				return err
			}
		}
	}
	return nil
}

// measure fills in a cell's value or failure. It returns false for a gap in a wide table.
func (t *rowReader) measure(row table.Row, c tableColumn, res *result.Result) (bool, error) {
	if value, ok := c.numbers.Of(row); ok {
		res.Value = &value
		return true, takeUnit(row.Cell(c.at), c, res)
	}
	cell := row.Cell(c.at)
	outcome, failed := failureIn(cell)
	res.Unit = cmp.Or(res.Unit, c.inCells)
	switch {
	case res.Outcome != result.OK:
	case failed:
		res.Outcome = outcome
	case !isGap(cell), c.role != roleMeasure && cell == "":
		return false, notANumber(cell)
	case c.role != roleMeasure:
		res.Outcome = result.Skipped
	default:
		res.Outcome, res.Message = t.explainGap(row)
	}
	return res.Outcome != result.OK, nil
}

// explainGap says why a measurement's cell is empty. It is OK if the row simply has other measurements.
func (t *rowReader) explainGap(row table.Row) (result.Outcome, string) {
	if row.Short && t.EndsInRow() && row.Line == t.Rows[len(t.Rows)-1].Line {
		return result.Failed, "the file is cut off in this row"
	}
	for _, c := range t.measures {
		if outcome, failed := failureIn(row.Cell(c.at)); failed && outcome != result.Skipped {
			return outcome, ""
		} else if !isGap(row.Cell(c.at)) && !failed {
			return result.OK, ""
		}
	}
	return result.Failed, "its row has no numbers"
}

// normalize puts a row's result into base units, and sets a warm-up's value aside.
func (t *rowReader) normalize(row table.Row, res *result.Result) error {
	res.Normalize()
	if err := res.Check(); err != nil {
		return err
	}
	switch warmup := strings.ToLower(t.cell(row, "warmup")); warmup {
	case "", "0", "false", "no":
	case "1", "true", "yes":
		if res.Value != nil {
			res.Warmup, res.Value = []float64{*res.Value}, nil
		}
	default:
		return fmt.Errorf("warmup is %q: write true or false", warmup)
	}
	return nil
}

func (t *rowReader) keep(run *tableRun, row table.Row, res result.Result) error {
	if err := t.normalize(row, &res); err != nil {
		return err
	}
	if err := t.checkTitle(run, row, res.Series); err != nil {
		return err
	}
	if len(t.unknown) > 0 {
		t.checkRepeat(run, res.Series, row)
	}
	t.noteStep(run, row, res)
	return run.results.Add(res)
}

// checkRepeat keeps two benchmarks that differ only in an unknown column from
// being taken for samples of one.
func (t *rowReader) checkRepeat(run *tableRun, series result.Series, row table.Row) {
	first, repeated := run.firstRow[series.Key()]
	if !repeated {
		run.firstRow[series.Key()] = row
		return
	}
	for _, c := range t.unknown {
		if first.Cell(c.at) != row.Cell(c.at) {
			t.ambiguity.add(ambiguity{sheet: t.sheet, line: row.Line, firstLine: first.Line, series: series}, t.Columns[c.at])
		}
	}
}

// ambiguity is the first two rows that only unknown columns tell apart, and all such columns, so that one more try is enough.
type ambiguity struct {
	sheet           sheet
	line, firstLine int
	series          result.Series
	columns         []string
}

func (a *ambiguity) add(rows ambiguity, column string) {
	if a.columns == nil {
		*a = rows
	}
	if !slices.Contains(a.columns, column) {
		a.columns = append(a.columns, column)
	}
}

func (a *ambiguity) err() error {
	if a.columns == nil {
		return nil
	}
	return a.sheet.locate(text.Errorf(a.line, "%w", differIn(a.columns, a.firstLine, a.series)))
}

func differIn(columns []string, line int, series result.Series) error {
	flags, others := make([]string, len(columns)), ""
	for i, column := range columns {
		flags[i] = columnFlag(column, roleParam)
	}
	if len(columns) > 1 {
		others = ", and there are more such columns"
	}
	return fmt.Errorf(`this row and line %d both measure %.300s but differ in %q%s: pass %s, with "ignore" in place of "param" if the rows are repeats`,
		line, series, columns[0], others, strings.Join(flags, " "))
}

func (t *rowReader) runOf(row table.Row) (*tableRun, error) {
	stated := runKey{t.cell(row, "run"), t.cell(row, "commit"), t.cell(row, "time"), t.cell(row, "branch"),
		t.cell(row, "testbed"), t.cell(row, "suite"), strings.ToLower(t.cell(row, "role"))}
	key, when := stated, t.times[stated.time]
	if stated.id != "" {
		key = runKey{id: stated.id}
	}
	run := t.byKey[key]
	if run == nil {
		if stated.id == "" && t.index["run"] >= 0 && len(t.runs) > 0 && t.runs[0].ID != "" {
			return nil, fmt.Errorf("the run is empty here but not on line %d: fill it in on every row", t.runs[0].line)
		}
		run = &tableRun{line: row.Line, firstRow: map[string]table.Row{}, Run: result.Run{ID: stated.id, Commit: stated.commit,
			Time: when, Branch: stated.branch, Testbed: stated.testbed, Suite: stated.suite, Role: result.Role(stated.role)}}
		if t.byKey == nil {
			t.byKey = map[runKey]*tableRun{}
		}
		t.byKey[key], t.runs = run, append(t.runs, run)
		if run.Role != "" {
			return run, run.Role.Check()
		}
		return run, nil
	}
	for _, field := range [...][3]string{{"commit", stated.commit, run.Commit}, {"branch", stated.branch, run.Branch},
		{"testbed", stated.testbed, run.Testbed}, {"suite", stated.suite, run.Suite}, {"role", stated.role, string(run.Role)}} {
		if field[1] != field[2] {
			return nil, fmt.Errorf("run %q has the %s %q here but %q on line %d: give each run its own id", run.ID, field[0], field[1], field[2], run.line)
		}
	}
	if !when.IsZero() && (run.Time.IsZero() || when.Before(run.Time)) {
		run.Time = when
	}
	return run, nil
}

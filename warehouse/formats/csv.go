package formats

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"gatehouse/internal/spelling"
	"gatehouse/internal/text"
	"gatehouse/warehouse/formats/internal/repeats"
	"gatehouse/warehouse/formats/internal/table"
	"gatehouse/warehouse/result"
)

const paramPrefix = "param."

var plainColumns = []string{"run", "commit", "time", "branch", "testbed", "suite", "role",
	"benchmark", "metric", "unit", "better", "outcome", "warmup", "value"}

// failureWords are what people write in place of a value.
var failureWords = map[string]result.Outcome{
	"failed": result.Failed, "fail": result.Failed, "error": result.Failed, "crashed": result.Failed, "nan": result.Failed,
	"oom": result.OutOfMemory, "oom/fail": result.OutOfMemory, "wrong": result.Wrong, "timeout": result.TimedOut,
	"skipped": result.Skipped, "n/a": result.Skipped, "na": result.Skipped,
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

func isPlainTable(in *input) bool { return in.table(isPlainHeader) != nil }

// plainTable turns rows into runs.
type plainTable struct {
	*table.Table
	index   map[string]int
	params  map[string]int
	unknown []int
	values  table.Numbers
	times   map[string]time.Time

	runs  []*plainRun
	byKey map[runKey]*plainRun
}

type runKey struct{ id, commit, time, branch, testbed, suite, role string }

type plainRun struct {
	result.Run
	first    table.Row
	results  repeats.Merger
	firstRow map[string]table.Row // by series
}

func parsePlainTable(in *input) ([]result.Run, error) {
	t := plainTable{Table: in.table(isPlainHeader), byKey: map[runKey]*plainRun{}}
	if err := t.readHeader(in.warn); err != nil {
		return nil, err
	}
	err := t.ReadRows(in.warn)
	if err != nil {
		return nil, err
	}
	if t.values, err = t.Numbers(t.index["value"]); err != nil {
		return nil, err
	}
	if t.times, err = t.Times(t.index["time"]); err != nil {
		return nil, err
	}
	for _, row := range t.Rows {
		if err := t.add(row); err != nil {
			return nil, text.Errorf(row.Line, "%w", err)
		}
	}
	runs := make([]result.Run, len(t.runs))
	for i, run := range t.runs {
		runs[i] = run.Run
		runs[i].Results = run.results.Results()
	}
	return runs, nil
}

func (t *plainTable) readHeader(warn func(error)) error {
	t.index, t.params = map[string]int{}, map[string]int{}
	for _, column := range plainColumns {
		t.index[column] = t.Index(column)
	}
	for _, required := range []string{"benchmark", "value"} {
		if t.index[required] >= 0 {
			continue
		}
		if nearest := spelling.Nearest(required, t.Columns); nearest != "" {
			return text.Errorf(t.HeaderLine, "unknown column %q: did you mean %q?", nearest, required)
		}
		return text.Errorf(t.HeaderLine, "the header has no column %q: add it, or rename the column that holds it", required)
	}
	for i, column := range t.Columns {
		if name, ok := strings.CutPrefix(column, paramPrefix); ok && name != "" {
			t.params[name] = i
		} else if column != "" && !slices.Contains(plainColumns, column) {
			t.unknown = append(t.unknown, i)
			hint := fmt.Sprintf("name it %q if it is a parameter", paramPrefix+column)
			if nearest := spelling.Nearest(column, plainColumns); nearest != "" && t.index[nearest] < 0 {
				hint = fmt.Sprintf("did you mean %q?", nearest)
			}
			warn(text.Errorf(t.HeaderLine, "left out the column %q: %s", column, hint))
		}
	}
	return nil
}

func (t *plainTable) cell(row table.Row, column string) string { return row.Cell(t.index[column]) }

func (t *plainTable) add(row table.Row) error {
	res, err := t.result(row)
	if err != nil {
		return err
	}
	run, err := t.runOf(row)
	if err != nil {
		return err
	}
	if len(t.unknown) > 0 {
		if err := t.checkRepeat(run, res.Series, row); err != nil {
			return err
		}
	}
	return run.results.Add(res)
}

// checkRepeat keeps two benchmarks that differ only in an unknown column from
// being taken for samples of one.
func (t *plainTable) checkRepeat(run *plainRun, series result.Series, row table.Row) error {
	first, repeated := run.firstRow[series.Key()]
	if !repeated {
		run.firstRow[series.Key()] = row
		return nil
	}
	for _, i := range t.unknown {
		if first.Cell(i) != row.Cell(i) {
			return fmt.Errorf("this row and line %d both measure %s but differ in %q: name that column %q if it is a parameter, or remove it if the rows are repeats",
				first.Line, series, t.Columns[i], paramPrefix+t.Columns[i])
		}
	}
	return nil
}

func (t *plainTable) runOf(row table.Row) (*plainRun, error) {
	stated := runKey{t.cell(row, "run"), t.cell(row, "commit"), t.cell(row, "time"), t.cell(row, "branch"),
		t.cell(row, "testbed"), t.cell(row, "suite"), strings.ToLower(t.cell(row, "role"))}
	key, when := stated, t.times[stated.time]
	if stated.id != "" {
		key = runKey{id: stated.id}
	}
	run := t.byKey[key]
	if run == nil {
		if stated.id == "" && t.index["run"] >= 0 && len(t.runs) > 0 && t.runs[0].ID != "" {
			return nil, fmt.Errorf("the run is empty here but not on line %d: fill it in on every row", t.runs[0].first.Line)
		}
		run = &plainRun{first: row, firstRow: map[string]table.Row{}, Run: result.Run{ID: stated.id, Commit: stated.commit,
			Time: when, Branch: stated.branch, Testbed: stated.testbed, Suite: stated.suite, Role: result.Role(stated.role)}}
		t.byKey[key], t.runs = run, append(t.runs, run)
		if run.Role != "" {
			return run, run.Role.Check()
		}
		return run, nil
	}
	for _, column := range []string{"commit", "branch", "testbed", "suite", "role"} {
		if here, there := t.cell(row, column), t.cell(run.first, column); here != there {
			return nil, fmt.Errorf("run %q has the %s %q here but %q on line %d: give each run its own id", run.ID, column, here, there, run.first.Line)
		}
	}
	if !when.IsZero() && (run.Time.IsZero() || when.Before(run.Time)) {
		run.Time = when
	}
	return run, nil
}

func (t *plainTable) result(row table.Row) (result.Result, error) {
	res := result.Result{
		Series:  result.Series{Benchmark: t.cell(row, "benchmark"), Metric: t.cell(row, "metric")},
		Unit:    t.cell(row, "unit"),
		Better:  result.Direction(strings.ToLower(t.cell(row, "better"))),
		Outcome: result.Outcome(strings.ToLower(t.cell(row, "outcome"))),
	}
	for name, column := range t.params {
		if value := row.Cell(column); value != "" {
			if res.Params == nil {
				res.Params = result.Params{}
			}
			res.Params[name] = value
		}
	}
	if value, ok := t.values.Of(row); ok {
		res.Value = &value
	} else if cell := t.cell(row, "value"); cmp.Or(res.Outcome, result.OK) == result.OK {
		if res.Outcome, ok = failureWords[strings.ToLower(cell)]; !ok {
			return res, fmt.Errorf(`the value %q is not a number: write a number without its unit, or "failed", "oom" or "skipped"`, cell)
		}
	}
	res.Normalize()
	if err := res.Check(); err != nil {
		return res, err
	}
	switch warmup := strings.ToLower(t.cell(row, "warmup")); warmup {
	case "", "0", "false", "no":
	case "1", "true", "yes":
		if res.Value != nil {
			res.Warmup, res.Value = []float64{*res.Value}, nil
		}
	default:
		return res, fmt.Errorf("warmup is %q: write true or false", warmup)
	}
	return res, nil
}

package formats

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gatehouse/internal/display"
	"gatehouse/warehouse/formats/internal/heading"
	"gatehouse/warehouse/formats/internal/table"
	"gatehouse/warehouse/result"
	"gatehouse/warehouse/text"
)

const (
	paramPrefix = "param."
	roleUnknown = "unknown" // left out, unless it is all that tells two rows apart
	roleFlag    = "failure" // one of the failureFlags
	roleVersion = "environment"
	roleShown   = "shown" // numbers that are stored beside the measurements, and never judged
)

var plainColumns = []string{"run", "commit", "time", "branch", "testbed", "suite", "role",
	"benchmark", "metric", "unit", "better", "outcome", "message", "warmup", "value"}

// otherNames stand for a plain column that the table lacks.
var otherNames = map[string]string{
	"name": "benchmark", "test": "benchmark", "test_name": "benchmark", "benchmark_name": "benchmark", "bench": "benchmark",
	"testcase": "benchmark", "workload": "benchmark", "metric_name": "metric", "units": "unit", "status": "outcome",
	"date": "time", "timestamp": "time", "datetime": "time",
	"sha": "commit", "git_sha": "commit", "commit_sha": "commit", "commit_id": "commit", "commit_hash": "commit", "git_commit": "commit",
	"git_hash": "commit", "git_rev": "commit", "git_branch": "branch",
}

// tableColumn is a column with its role settled.
type tableColumn struct {
	Column
	at       int
	name     string // of a parameter or a metric
	restates string
	inCells  string // the unit after its first figure
	inferred bool
	doubtful bool // whether it may be a parameter after all
	declared bool // whether a known header or its title says that it is a parameter
	counts   bool // whether they are whole numbers
	checks   bool // whether its cells say "pass" or "fail"
	numbers  table.Numbers
}

// roleFinder settles what each column of a table holds: by what the user said, then by the
// plain table's names, then by the words in the heading, then by the cells. It reports the last two kinds to the user.
type roleFinder struct {
	*table.Table
	in      *input
	columns []tableColumn
	// captured is set for a pattern's groups, which would not be there if they did not matter.
	captured bool
	identity []int // by identifying
	headings []heading.Heading
}

// heading reads a column's title together with its unit from a row of units.
func (f *roleFinder) heading(at int) heading.Heading {
	if f.headings == nil {
		for _, title := range f.Titles {
			f.headings = append(f.headings, heading.OfColumn(title))
		}
	}
	h := f.headings[at]
	if f.Units == nil || f.Units[at] == "" || h.Unit != "" || h.Kind == heading.Setting {
		return h
	}
	return heading.Read(f.Titles[at] + " (" + f.Units[at] + ")")
}

func (f *roleFinder) has(role string) bool {
	return slices.ContainsFunc(f.columns, func(c tableColumn) bool { return c.role == role })
}

func (f *roleFinder) find() error {
	f.Decimal = string(f.in.layout.Decimal)
	f.dropTotalsAndNotes()
	f.columns = make([]tableColumn, len(f.Titles))
	for i := range f.Titles {
		f.columns[i] = f.stated(i)
	}
	long := f.has("value") || f.Index("value") >= 0 && f.columns[f.Index("value")].role == ""
	for i := range f.columns {
		c := &f.columns[i]
		switch name := f.Columns[i]; {
		case c.role == "metric" && !long:
			c.role = roleMeasure
		case c.role == "" && name == "run" && !long && f.countsRepeats(i):
			c.role, c.inferred = roleIgnore, true
		case c.role == "" && slices.Contains(plainColumns, name) && !f.has(name) && (long || name != "time" || f.holdsDates(i) && !f.holdsClocks(i)):
			c.role = name
		}
	}
	if err := f.checkSpelling(long); err != nil {
		return err
	}
	for i := range f.columns {
		if f.columns[i].role == "" {
			f.infer(&f.columns[i], long)
		}
	}
	if err := f.checkSideBySide(); err != nil {
		return err
	}
	f.nameMeasures()
	if !long && !f.setAsideIncidentals() {
		return f.askForMeasurements()
	}
	f.report()
	return nil
}

// checkSideBySide refuses two tables with an empty column between them, whose rows would be taken to belong together.
func (f *roleFinder) checkSideBySide() error {
	isTable := func(columns []tableColumn) bool {
		param := slices.IndexFunc(columns, func(c tableColumn) bool { return c.role == roleParam && c.inferred })
		return param >= 0 && slices.ContainsFunc(columns[param:], func(c tableColumn) bool { return c.role == roleMeasure })
	}
	for at, title := range f.Titles {
		isFilled := func(row table.Row) bool { return row.Cell(at) != "" }
		if title == "" && isTable(f.columns[:at]) && isTable(f.columns[at:]) && !slices.ContainsFunc(f.Rows, isFilled) {
			return text.Errorf(f.HeaderLine, "two tables seem to stand side by side, with column %d empty: put one below the other, or remove that column if they are one", at+1)
		}
	}
	return nil
}

// stated returns a column with the role that the user, a known header or its own title gives it.
func (f *roleFinder) stated(at int) tableColumn {
	title := f.Titles[at]
	c := knownGrid(f.Table, at)
	if name, ok := strings.CutPrefix(title, paramPrefix); ok && name != "" {
		c.role, c.name = roleParam, name
	} else if name, ok := strings.CutPrefix(f.Columns[at], paramPrefix); ok && name != "" {
		c.role, c.name = roleParam, name
	} else if title == "" {
		c.role = roleIgnore
	}
	if said, ok := f.in.layout.Columns[f.Columns[at]]; ok {
		c.Column, c.restates = said, ""
	}
	c.at, c.declared = at, c.name != ""
	if c.role == roleParam && c.name == "" {
		c.name = heading.Whole(title)
	}
	return c
}

// checkSpelling catches a plain table with a slip in its header, which would otherwise pass for a wide one.
func (f *roleFinder) checkSpelling(long bool) error {
	var open []string
	for _, c := range f.columns {
		if c.role == "" && otherNames[f.Columns[c.at]] == "" {
			open = append(open, f.Columns[c.at])
		}
	}
	for _, required := range []string{"benchmark", "value"} {
		mayBePlain := long || f.has("unit") && !f.has(roleMeasure)
		if nearest := display.Nearest(required, open); nearest != "" && !f.has(required) && mayBePlain {
			return text.Errorf(f.HeaderLine, "unknown column %q: did you mean %q?", nearest, required)
		}
	}
	return nil
}

func (f *roleFinder) infer(c *tableColumn, long bool) {
	title := f.Titles[c.at]
	h, other, holdsText := f.heading(c.at), otherNames[heading.Whole(title)], f.holdsText(c.at)
	c.name, c.inferred = heading.Whole(title), true
	switch {
	case other != "" && !f.has(other) && (holdsText || other != "outcome"):
		c.role = other
	case holdsText && (f.holdsMoments(c.at) || !long && f.holdsClocks(c.at)):
		c.role = roleIgnore // as a parameter it would start a new series at every run
	case f.isFlag(c):
		c.role = roleFlag
	case heading.IsVersion(title):
		// Versions that one run sets side by side were chosen. An upgrade must not start a new history.
		c.role = roleVersion
		if f.varies(c.at) && !f.namesRuns() {
			c.role = roleParam
		}
	case h.Kind == heading.Setting && !long && f.wasFound(c.at):
		f.byNumbers(c)
	case h.Kind == heading.Setting:
		c.role = roleParam
	case h.Kind != heading.Measure && h.Kind != heading.Aside && !long && (f.describesWinner(c.at) || f.holdsOutput(c.at)):
		if c.role = roleUnknown; !holdsText {
			c.role = roleShown
		}
	case !long && slices.Contains(stepGroups, h.Name) && isTimeOrRate(f.unitInCells(c.at)):
		c.role, c.name = roleMeasure, "" // a step's time, and not its number
	case h.Kind == heading.Aside && (!long || f.captured):
		// Rows that differ in their index are repeats, but text may name a case.
		c.role = roleIgnore
		if holdsText {
			c.role = roleUnknown
		}
	case long && f.captured, h.Kind != heading.Aside && holdsText && (!long || !f.has("benchmark")):
		c.role = roleParam
	case long:
		c.role = roleUnknown
	case f.isSettingAfterAll(c.at), h.IsLoad() && f.followsParameter(c.at) && f.holdsUnlimited(c.at):
		c.role = roleParam
	case h.Kind == heading.Measure, h.Kind == heading.Statistic && (f.has("unit") || f.in.layout.Unit != ""), isTimeOrRate(f.unitInCells(c.at)):
		c.role, c.name = roleMeasure, ""
		c.doubtful = (h.IsLoad() || f.precedesSetting(c.at)) && f.followsParameter(c.at) && f.numberKind(c.at) == chosenNumbers
	default:
		f.byNumbers(c)
	}
	if f.captured && c.role != roleMeasure && c.role != roleShown {
		c.inferred = false
	}
}

// nameMeasures fills in what the headings say of metrics, units and directions.
func (f *roleFinder) nameMeasures() {
	headings, uses := make([]heading.Heading, len(f.columns)), map[string]int{}
	for i, c := range f.columns {
		if c.role == roleMeasure {
			headings[i] = f.heading(i)
			uses[headings[i].Name]++
		}
	}
	for i := range f.columns {
		c, h := &f.columns[i], headings[i]
		if c.role == "value" && f.Units != nil {
			c.unit = cmp.Or(c.unit, f.Units[i])
		}
		if c.role == roleShown {
			c.unit = f.heading(i).Unit
		}
		if c.role != roleMeasure {
			continue
		}
		if uses[h.Name] > 1 {
			h.Name = heading.Whole(f.Titles[i])
		}
		if h.Unit != "%" && result.ParseUnit(h.Unit).Better() == "" && f.unitInCells(i) != "" {
			h.Unit = "" // the brackets of "Delta (fp16)" hold no unit
		}
		c.name, c.unit = cmp.Or(c.name, h.Name), cmp.Or(c.unit, h.Unit)
		if c.unit == "-" {
			c.unit = ""
		}
		if c.unit == h.Unit && result.ParseUnit(f.unitInCells(i)).Better() == "" || c.unit != h.Unit && result.ParseUnit(c.unit).Better() == "" {
			c.better = cmp.Or(c.better, h.Better)
		}
	}
}

// Guess is wrapped by what Options.Warn is told of the roles that a table's columns were given. Nothing need be wrong.
type Guess string

func (g Guess) Error() string { return string(g) }

// report says what was taken as what.
func (f *roleFinder) report() {
	var taken, shown []string
	for _, c := range f.columns {
		title := f.Titles[c.at]
		switch {
		case c.role == roleUnknown:
			hint := fmt.Sprintf("name it %q if it is a parameter", paramPrefix+f.Columns[c.at])
			if nearest := display.Nearest(title, plainColumns); nearest != "" && !f.has(nearest) {
				hint = fmt.Sprintf("did you mean %q?", nearest)
			}
			f.in.warn(text.Errorf(f.HeaderLine, "left out the column %q: %s", f.Columns[c.at], hint))
		case c.inferred && c.restates != "":
			shown = append(shown, title)
		case c.inferred && c.role == roleMeasure:
			taken = append(taken, fmt.Sprintf("%s=%s", title, cmp.Or(strings.TrimSpace(cmp.Or(c.unit, f.unitInCells(c.at))+" "+string(c.better)), "metric")))
		case c.inferred:
			taken = append(taken, title+"="+c.role)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(f.in.layout.Columns)) {
		if nearest := display.Nearest(name, f.Columns); f.Index(name) < 0 && nearest != "" && f.in.layout.Columns[nearest].role == "" {
			f.in.warn(text.Errorf(f.HeaderLine, "there is no column %q to give a role: did you mean %q?", name, nearest))
		}
	}
	var said []string
	if len(taken) > 0 {
		said = append(said, "went by the headings for "+strings.Join(taken, ", "))
	}
	if len(shown) > 0 {
		said = append(said, "will show but not judge "+strings.Join(shown, ", "))
	}
	if len(said) > 0 {
		f.in.warn(text.Errorf(f.HeaderLine, `%w: change that with "columns" under "imports" in gatehouse.yaml, or with ingest's --column`, Guess(strings.Join(said, ", and "))))
	}
}

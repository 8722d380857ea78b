package formats

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gatehouse/warehouse/formats/internal/heading"
	"gatehouse/warehouse/formats/internal/table"
	"gatehouse/warehouse/result"
	"gatehouse/warehouse/text"
)

// numberKind is what a column's numbers show of where they came from.
type numberKind int

const (
	notNumbers      numberKind = iota
	chosenNumbers              // whole, and round or used again and again
	shortNumbers               // these may be either
	measuredNumbers            // with many digits or a unit
)

// software is what a column of versions may be headed with, without the word "version".
var software = []string{"cuda", "rocm", "cudnn", "nccl", "python", "torch", "pytorch", "vllm", "version"}

// values returns a column's numbers, unless it also holds something other than gaps and failures.
func (f *roleFinder) values(at int) (values []float64, ok bool) {
	numbers, err := f.Numbers(at)
	for _, row := range f.Rows {
		cell := row.Cell(at)
		value, isNumber := numbers.Of(row)
		if err != nil && table.IsFigure(cell) {
			value, isNumber = numbers.In(strings.ReplaceAll(cell, ",", "")) // either mark will do to tell its kind
		}
		if isNumber {
			values = append(values, value)
		} else if !isGap(cell) && !isFailure(cell) {
			return nil, false
		}
	}
	return values, len(values) > 0
}

func (f *roleFinder) numberKind(at int) numberKind {
	values, ok := f.values(at)
	if !ok {
		return notNumbers
	}
	distinct := slices.Compact(slices.Sorted(slices.Values(values)))
	most := func(is func(float64) bool) bool {
		return 2*len(slices.DeleteFunc(slices.Clone(distinct), is)) < len(distinct)
	}
	switch {
	case f.unitInCells(at) != "" || most(hasManyDigits):
		return measuredNumbers
	case !slices.ContainsFunc(distinct, isFraction) && (most(isRound) || 2*len(distinct) <= len(values)):
		return chosenNumbers
	}
	return shortNumbers
}

func isFraction(value float64) bool { return value != math.Trunc(value) }

func isRound(value float64) bool {
	return !isFraction(value) && (value <= 32 || math.Mod(value, 8) == 0 || math.Mod(value, 10) == 0)
}

// hasManyDigits is true of a fraction with more than three digits, unless it comes of halving, as 0.03125 does.
func hasManyDigits(value float64) bool {
	mantissa, _ := math.Frexp(value)
	return isFraction(value) && mantissa != 0.5 && fmt.Sprintf("%.2e", value) != strings.Replace(fmt.Sprintf("%.12e", value), "0000000000e", "e", 1)
}

// byNumbers settles a column of numbers whose heading does not say what they are. Taking a measurement for a parameter
// would start a new series at every run, and the reverse would gate a setting. So it is a parameter only if it looks chosen
// and stands among parameters. Any other is shown and never judged, and is asked about if it alone tells two rows apart.
func (f *roleFinder) byNumbers(c *tableColumn) {
	title, kind := f.Titles[c.at], f.numberKind(c.at)
	found := heading.IsTally(title) || heading.IsFound(title) || heading.IsAverage(title) || f.heading(c.at).IsIncidental()
	switch {
	case kind == notNumbers:
		c.role = roleUnknown
	case kind == shortNumbers && slices.Contains(software, c.name) && !f.varies(c.at):
		c.role = roleVersion
	case !found && (kind == chosenNumbers && f.followsParameter(c.at) || kind != measuredNumbers && heading.IsKnob(title)):
		c.role = roleParam
	default:
		c.role, c.doubtful = roleShown, kind != measuredNumbers && !heading.IsFound(title) && !heading.IsAverage(title)
	}
}

// followsParameter reports whether no measurement stands between a column and the parameter, or the edge, to its left.
func (f *roleFinder) followsParameter(at int) bool {
	for _, c := range slices.Backward(f.columns[:at]) {
		switch c.role {
		case roleParam, "benchmark":
			return true
		case roleMeasure:
			// "Params (M)" has a unit, but describes the model.
			if !c.inferred || f.heading(c.at).Better != "" || f.unitInCells(c.at) != "" || heading.IsFound(f.Titles[c.at]) {
				return false
			}
		}
	}
	return true
}

// precedesSetting is true of a column such as "delay_ms" that has a setting between it and a measurement to its right.
func (f *roleFinder) precedesSetting(at int) bool {
	for i := at + 1; i < len(f.Titles); i++ {
		if f.heading(i).Kind == heading.Measure {
			return slices.ContainsFunc(f.headings[at:i], func(h heading.Heading) bool { return h.Kind == heading.Setting })
		}
	}
	return false
}

// isSettingAfterAll is true of "S", which is also a unit, and of "grad_acc_steps", if their cells bear it out.
func (f *roleFinder) isSettingAfterAll(at int) bool {
	if heading.IsSymbol(f.Titles[at]) && f.followsParameter(at) && f.unitInCells(at) == "" && at < len(f.Titles)-1 {
		values, ok := f.values(at)
		return ok && !slices.ContainsFunc(values, isFraction)
	}
	return f.heading(at).Kind == heading.Measure && heading.IsOption(f.Titles[at]) && f.numberKind(at) == chosenNumbers
}

// wasFound is true of a column such as "gpu_power", whose heading has a setting's word.
// So it is of "avg_batch_size", if it has fractions or stands among the measurements.
func (f *roleFinder) wasFound(at int) bool {
	if !heading.IsFound(f.Titles[at]) && !heading.TakesNoFractions(f.Titles[at]) {
		return false
	}
	values, ok := f.values(at)
	isMeasuredAverage := heading.IsAverage(f.Titles[at]) && !f.followsParameter(at)
	return ok && (heading.IsFound(f.Titles[at]) || isMeasuredAverage || slices.ContainsFunc(values, isFraction))
}

// holdsUnixTimes accepts times since 1970, in the column's unit. Without one they have to lie close together.
func (f *roleFinder) holdsUnixTimes(c tableColumn) bool {
	const earliest, latest = 1.4e9, 2.2e9
	unit := result.ParseUnit(c.unit)
	if unit.Base != "s" && (unit.Base != "" || !strings.Contains(c.name, "time")) {
		return false
	}
	values, ok := f.values(c.at)
	if !ok {
		return false
	}
	least, most := unit.ToBase(slices.Min(values)), unit.ToBase(slices.Max(values))
	if unit.Base == "" && least > 1000*earliest {
		least, most = least/1000, most/1000
	}
	return least > earliest && (unit.Base == "s" || most < latest && most < 1.02*least)
}

// countsUp accepts the clock of a monitor's log: a time that rises with every row, in a table that varies no setting.
func (f *roleFinder) countsUp(c tableColumn) bool {
	const fewestRows = 8 // samples fall in this order once in 40,000 times
	varied := func(other tableColumn) bool {
		return (other.role == roleParam || slices.Contains(plainColumns, other.role)) && f.varies(other.at)
	}
	if c.at > 0 || len(f.Rows) < fewestRows || result.ParseUnit(c.unit).Base != "s" && c.name != "time" || slices.ContainsFunc(f.columns, varied) {
		return false
	}
	values, ok := f.values(c.at)
	return ok && slices.IsSorted(values) && len(slices.Compact(values)) == len(f.Rows)
}

// setAsideIncidentals has time stamps, lengths of the test and shares of a total shown beside the first real measurement,
// like the columns that nothing explains. It reports whether there is such a measurement.
func (f *roleFinder) setAsideIncidentals() bool {
	headingOf := func(c tableColumn) heading.Heading {
		h := f.heading(c.at)
		if h.Unit == "" {
			h.Unit = f.unitInCells(c.at)
		}
		return h
	}
	hasSpeed := slices.ContainsFunc(f.columns, func(c tableColumn) bool {
		return c.role == roleMeasure && headingOf(c).IsSpeed() && !headingOf(c).IsIncidental()
	})
	var aside []*tableColumn
	var lead *tableColumn
	for i := range f.columns {
		c := &f.columns[i]
		switch h := headingOf(*c); {
		case c.role == roleShown:
			aside = append(aside, c)
		case c.role != roleMeasure || c.restates != "":
		case c.inferred && (h.IsIncidental() || hasSpeed && h.IsLength() || f.holdsUnixTimes(*c) || f.countsUp(*c)):
			aside = append(aside, c)
		case lead == nil || lead.better == "" && c.better != "":
			lead = c
		}
	}
	for _, c := range aside {
		if lead != nil {
			c.restates = lead.name
		}
	}
	return lead != nil
}

const anyColumnHint = "pass --column 'NAME=UNIT' for each column that holds a measurement"

// noMeasurementError is the question about a table whose headings name no measurement.
type noMeasurementError struct{ flags string }

func (e noMeasurementError) Error() string {
	return "no heading names a measurement to judge: " + e.flags
}

// askForMeasurements gives the flags that make the table readable. It names no unit that the file does not state.
func (f *roleFinder) askForMeasurements() error {
	var measured, flags []string
	for _, c := range f.columns {
		if c.role == roleShown || c.role == roleMeasure {
			measured = append(measured, f.Titles[c.at])
		}
	}
	for _, c := range slices.Backward(f.columns) {
		// Whole numbers may be measurements too, and those come last.
		if len(measured) == 0 && c.role == roleParam && c.inferred && f.heading(c.at).Kind != heading.Setting && f.numberKind(c.at) != notNumbers {
			measured = append(measured, f.Titles[c.at])
		}
	}
	if len(measured) == 0 {
		return text.Errorf(f.HeaderLine, "%w", noMeasurementError{anyColumnHint})
	}
	role, explained := "UNIT", `, with each one's unit for UNIT, or "higher" or "lower" for the better direction, or "param" or "ignore"`
	if at := slices.IndexFunc(f.columns, f.holdsUnits); at >= 0 {
		role, explained = "metric", `, with "ignore" in place of "metric" for any that is not to be judged`
		if f.columns[at].role != "unit" {
			flags = append(flags, columnFlag(f.Titles[at], "unit"))
		}
	}
	for _, title := range measured {
		flags = append(flags, columnFlag(title, role))
	}
	return text.Errorf(f.HeaderLine, "%w", noMeasurementError{"pass " + strings.Join(flags, " ") + explained})
}

func (f *roleFinder) holdsUnits(c tableColumn) bool {
	return c.role == "unit" || len(f.Rows) > 0 && strings.Contains(f.Columns[c.at], "unit") &&
		slices.ContainsFunc(f.Rows, func(row table.Row) bool { return result.ParseUnit(row.Cell(c.at)).Better() != "" })
}

// columnFlag writes a flag that can be pasted into a shell.
func columnFlag(title, role string) string {
	return "--column '" + strings.ReplaceAll(title, "'", `'\''`) + "=" + role + "'"
}

package suitefile

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"gatehouse/internal/display"
	"gatehouse/warehouse/result"
)

// Tune says what `gatehouse tune` looks for among the cells of a suite's matrix.
type Tune struct {
	Maximize    string       `yaml:"maximize" help:"The metric to make as high as possible."`
	Minimize    string       `yaml:"minimize" help:"The metric to make as low as possible."`
	Benchmark   string       `yaml:"benchmark" help:"A pattern of the benchmarks whose metric counts. Default: all."`
	Constraints []Constraint `yaml:"constraints" help:"Limits that a cell has to keep to, such as peak_memory <= 70GiB."`
	MaxCells    int          `yaml:"max_cells" help:"The most cells to try. Default: 64."`
	Finalists   int          `yaml:"finalists" help:"How many cells reach the final. Default: 3."`
	Rounds      int          `yaml:"rounds" help:"How often each finalist is measured. Default: 6."`
}

// Objective returns the metric to tune for, which is empty if there is none.
func (t Tune) Objective() (metric string, better result.Direction) {
	if t.Maximize != "" {
		return t.Maximize, result.Higher
	}
	return t.Minimize, result.Lower
}

// Check returns the first setting that cannot be followed.
func (t Tune) Check() error {
	switch {
	case t.Maximize != "" && t.Minimize != "":
		return errors.New("there is both a metric to maximize and one to minimize: keep one, and make the other a constraint")
	case t.Finalists == 1:
		return errors.New("one finalist has nothing to be compared with: give finalists 2 or more")
	case t.Rounds > 0 && t.Rounds < 3:
		return errors.New("too few rounds show no noise: give rounds 3 or more")
	}
	return nil
}

// Constraint is written like "peak_memory <= 20GiB" or "loss < 2.5".
type Constraint struct {
	Metric   string
	text     string
	relation string
	limit    float64 // in the base unit
	unit     string
}

// ConstraintPattern matches a Constraint.
const ConstraintPattern = `^\s*([^<>=]*[^<>=\s])\s*(<=|>=|<|>)\s*([-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)\s*([^0-9\s.,<>=][^<>=\s]*)?\s*$`

var constraintForm = regexp.MustCompile(ConstraintPattern)

// UnmarshalText implements encoding.TextUnmarshaler.
func (c *Constraint) UnmarshalText(text []byte) error {
	if match := constraintForm.FindStringSubmatch(strings.NewReplacer("≤", "<=", "≥", ">=").Replace(string(text))); match != nil {
		if limit, err := strconv.ParseFloat(match[3], 64); err == nil {
			unit := result.ParseUnit(match[4])
			*c = Constraint{match[1], strings.TrimSpace(string(text)), match[2], unit.ToBase(limit), unit.Base}
			return nil
		}
	}
	return fmt.Errorf("%q is not a constraint: write it like peak_memory <= 20GiB or loss < 2.5", text)
}

func (c Constraint) String() string { return c.text }

// Holds returns an error if the constraint's unit does not fit the value's.
func (c Constraint) Holds(value float64, unit string) (bool, error) {
	// A bare 20 hardly means bytes, and may or may not mean seconds.
	if c.unit != unit && (c.unit != "" || unit == "s" || strings.HasPrefix(unit, "B")) {
		return false, fmt.Errorf("the constraint %q does not fit %s, which is %s here: give the limit in such a unit", c.text, c.Metric, display.Value(value, unit))
	}
	if value == c.limit {
		return strings.HasSuffix(c.relation, "="), nil
	}
	return (value < c.limit) == c.IsCeiling(), nil
}

// IsCeiling reports whether values have to stay below the limit.
func (c Constraint) IsCeiling() bool { return strings.HasPrefix(c.relation, "<") }

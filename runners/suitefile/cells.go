package suitefile

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gatehouse/internal/display"
	"gatehouse/internal/secrets"
	"gatehouse/runners"
	"gatehouse/warehouse/result"
)

const mostCells = 10_000

// Cell is one combination of a matrix's values. A suite without a matrix has
// one cell, with no settings.
type Cell struct {
	Settings []Setting     // in the order of the axes
	Params   result.Params // the settings, as its series are named
	Keys     []string      // the axes that set a key of the suite
	Runner   runners.Suite
}

// String lists the settings in the order of the axes, without their secrets.
func (c Cell) String() string {
	shown := slices.Clone(c.Settings)
	for i, setting := range shown {
		if value := c.Params[setting.Axis]; strings.Contains(value, secrets.Masked) {
			shown[i].Value = value
		}
	}
	return describe(shown)
}

func describe(settings []Setting) string {
	pairs := make([]string, len(settings))
	for i, s := range settings {
		pairs[i] = s.Axis + "=" + s.Shown()
	}
	return strings.Join(pairs, " ")
}

// Shown is the value as people and series have it.
func (s Setting) Shown() string { return cmp.Or(s.Value, "default") }

func (s Setting) same(other Setting) bool {
	return s.Axis == other.Axis && result.SameParam(s.Shown(), other.Shown())
}

// IsGrid reports whether the suite has a matrix.
func (s Suite) IsGrid() bool { return len(s.Matrix.axes)+len(s.Matrix.include) > 0 }

// Cells lists the suite's cells, with the last axis varying fastest.
func (s Suite) Cells() ([]Cell, error) {
	combinations, err := s.combinations()
	if err != nil {
		return nil, err
	}
	list, rivals := make([]Cell, len(combinations)), secrets.Rivals{}
	for i, settings := range combinations {
		if list[i], err = s.cell(settings); err != nil {
			return nil, err
		}
		for axis, value := range list[i].Params {
			list[i].Params[axis] = rivals.MaskValue(axis, value)
		}
	}
	return list, nil
}

func (s Suite) combinations() ([][]Setting, error) {
	axes, include, exclude := s.respell(s.Matrix.axes), s.respell(s.Matrix.include), s.respell(s.Matrix.exclude)
	if size(axes) > mostCells || len(include)+len(exclude) > mostCells/10 {
		return nil, s.Blame(fmt.Errorf("the matrix is over the limit of %d cells, or of %d entries in include and exclude: split the suite", mostCells, mostCells/10))
	}
	if err := cmp.Or(s.checkAxes(axes), s.checkExclude(axes, exclude)); err != nil {
		return nil, err
	}
	if !s.IsGrid() {
		return [][]Setting{nil}, nil
	}
	var kept, added [][]Setting
	if len(axes) > 0 {
		kept = slices.DeleteFunc(product(axes), func(cell []Setting) bool {
			return slices.ContainsFunc(exclude, func(entry []Setting) bool { return holds(cell, entry) })
		})
	}
	for _, entry := range include {
		if !extend(kept, axes, entry) {
			added = append(added, entry)
		}
	}
	seen := map[string]bool{}
	all := slices.DeleteFunc(append(kept, added...), func(cell []Setting) bool {
		key := describe(slices.SortedFunc(slices.Values(cell), func(a, b Setting) int { return cmp.Compare(a.Axis, b.Axis) }))
		twice := seen[key]
		seen[key] = true
		return twice
	})
	if len(all) == 0 {
		return nil, s.Blame(errors.New("exclude leaves no cell of the matrix: exclude less"))
	}
	return all, nil
}

func (s Suite) checkAxes(axes [][]Setting) error {
	variables := map[string]bool{}
	for _, values := range axes {
		variable := result.AxisVariable(values[0].Axis)
		if variables[variable] {
			return s.blameSetting(values[0], fmt.Errorf("the axis %q is there twice: keep one", values[0].Axis))
		}
		variables[variable] = true
		for i, value := range values {
			if slices.ContainsFunc(values[:i], value.same) {
				return s.blameSetting(value, fmt.Errorf("the axis %q has %s twice: list it once", value.Axis, value.Shown()))
			}
		}
	}
	return nil
}

// checkExclude refuses an entry that can match nothing, since the cell that it was meant for would run.
func (s Suite) checkExclude(axes, exclude [][]Setting) error {
	var names []string
	for _, values := range axes {
		names = append(names, values[0].Axis)
	}
	for _, setting := range slices.Concat(exclude...) {
		i := slices.Index(names, setting.Axis)
		switch {
		case len(names) == 0:
			return s.blameSetting(setting, errors.New("exclude takes cells from the axes, and there are none: add some, or remove it"))
		case i < 0:
			return s.blameSetting(setting, fmt.Errorf("exclude names no axis %q: %s", setting.Axis, display.Hint(setting.Axis, names)))
		case !slices.ContainsFunc(axes[i], setting.same):
			var values []string
			for _, value := range axes[i] {
				values = append(values, value.Shown())
			}
			return s.blameSetting(setting, fmt.Errorf("the axis %q has no value %q to exclude: use one of %s", setting.Axis, setting.Shown(), strings.Join(values, ", ")))
		}
	}
	return nil
}

// extend adds an entry's other settings to the cells that have its values of
// the axes, and reports whether there were any.
func extend(grid, axes [][]Setting, entry []Setting) (extended bool) {
	var required, extra []Setting
	for _, setting := range entry {
		if slices.ContainsFunc(axes, func(values []Setting) bool { return values[0].Axis == setting.Axis }) {
			required = append(required, setting)
		} else {
			extra = append(extra, setting)
		}
	}
	for i := range grid {
		if !holds(grid[i], required) {
			continue
		}
		extended = true
		for _, setting := range extra {
			grid[i] = append(slices.DeleteFunc(grid[i], func(old Setting) bool { return old.Axis == setting.Axis }), setting)
		}
	}
	return extended
}

func holds(cell, settings []Setting) bool {
	return !slices.ContainsFunc(settings, func(s Setting) bool { return !slices.ContainsFunc(cell, s.same) })
}

// size stops counting past mostCells.
func size(axes [][]Setting) int {
	cells := 1
	for _, values := range axes {
		cells = min(cells*len(values), mostCells+1)
	}
	return cells
}

func product(axes [][]Setting) [][]Setting {
	combinations := [][]Setting{nil}
	for _, values := range axes {
		var longer [][]Setting
		for _, start := range combinations {
			for _, value := range values {
				longer = append(longer, append(slices.Clone(start), value))
			}
		}
		combinations = longer
	}
	return combinations
}

func (s Suite) cell(settings []Setting) (Cell, error) {
	c := Cell{Settings: settings, Params: result.Params{}, Runner: s.Suite}
	env, free := map[string]string{}, map[string]string{}
	maps.Copy(env, s.Env)
	if s.Function != "" {
		maps.Copy(free, s.Params)
	}
	for _, setting := range settings {
		c.Params[setting.Axis] = s.seriesValue(setting)
		if _, taken := s.Params[setting.Axis]; taken {
			return c, s.blameSetting(setting, fmt.Errorf("%q is both an axis and one of the suite's params: keep one", setting.Axis))
		}
		key, err := s.keyOf(setting)
		switch {
		case err != nil, setting.Value == "":
		case setting.Env:
			env[setting.Axis], env[result.AxisVariable(setting.Axis)] = setting.Value, setting.Value
		case key == nil:
			free[setting.Axis] = setting.Value
		default:
			c.Keys, env[result.AxisVariable(setting.Axis)] = append(c.Keys, setting.Axis), setting.Value
			err = key.set(&c.Runner, setting.Value)
		}
		if err != nil {
			return c, s.blameSetting(setting, fmt.Errorf("%s: %w", setting.Axis, err))
		}
	}
	c.Runner.Env, c.Runner.Params = env, free
	return c, nil
}

func (s Suite) blameSetting(setting Setting, err error) error {
	return Position{s.File, setting.line}.Blame(err)
}

package suitefile

import (
	"regexp"
	"slices"
	"strings"

	"gatehouse/internal/display"
	"gatehouse/runners/strictyaml"
	"gatehouse/warehouse/text"
)

// Matrix makes a suite a grid. Its include and exclude work as in GitHub Actions.
type Matrix struct {
	axes             [][]Setting // each one's values
	include, exclude [][]Setting
}

// Setting is one value of one axis.
type Setting struct {
	Axis  string
	Value string // empty: the suite's own
	Env   bool   // the axis is an environment variable
	line  int
}

// AxisPattern matches the names that an axis can have.
const AxisPattern = `^[A-Za-z_][A-Za-z0-9_.-]*$`

var axisName = regexp.MustCompile(AxisPattern)

// UnmarshalNode reads the axes, include and exclude.
func (m *Matrix) UnmarshalNode(e strictyaml.Node) error {
	entries, err := e.Entries(e.Key)
	if err != nil {
		return err
	}
	var axes []strictyaml.Node
	for _, child := range entries {
		switch strictyaml.KeyName(child.Key) {
		case "include":
			m.include, err = readCombinations(child)
		case "exclude":
			m.exclude, err = readCombinations(child)
		default:
			axes = append(axes, child)
		}
		if err != nil {
			return err
		}
	}
	m.axes, err = readAxes(axes, false)
	return err
}

func readAxes(entries []strictyaml.Node, env bool) (axes [][]Setting, err error) {
	for _, e := range entries {
		var found [][]Setting
		if e.Key == "env" && !env {
			var variables []strictyaml.Node
			if variables, err = e.Entries(e.Key); err == nil {
				found, err = readAxes(variables, true)
			}
		} else {
			found = make([][]Setting, 1)
			found[0], err = readAxis(e, env)
		}
		if err != nil {
			return nil, err
		}
		// An axis that a merge brought in gives way to the mapping's own.
		axes = slices.DeleteFunc(axes, func(old []Setting) bool { return old[0].Axis == e.Key })
		axes = append(axes, found...)
	}
	return axes, nil
}

func readAxis(e strictyaml.Node, env bool) (values []Setting, err error) {
	if !axisName.MatchString(e.Key) {
		return nil, text.Errorf(e.Line, `%q cannot name an axis: use letters, digits and "_"`, e.Key)
	}
	items, err := e.Items()
	if err != nil {
		return nil, err
	}
	if e.SaysNull() {
		items = []strictyaml.Node{e}
	}
	if len(items) == 0 {
		return nil, text.Errorf(e.Line, "the axis %q has no values: list some, like [8, 16]", e.Key)
	}
	for _, item := range items {
		setting := Setting{Axis: e.Key, Env: env || e.Key == strings.ToUpper(e.Key), line: item.Line}
		if !item.IsNull() {
			if setting.Value, err = item.Text(); err != nil {
				return nil, text.Errorf(setting.line, "each value of the axis %q %w: %s", e.Key, err, advice(e.Key))
			}
		}
		values = append(values, setting)
	}
	return values, nil
}

// advice is for an axis that holds mappings, as the matrix's own keys do.
func advice(axis string) string {
	if own := []string{"include", "exclude", "env"}; display.Nearest(axis, own) != "" {
		return display.Hint(axis, own)
	}
	return "to tie values together, use include"
}

func readCombinations(e strictyaml.Node) (combinations [][]Setting, err error) {
	items, err := e.Items()
	if err != nil {
		return nil, err
	}
	for _, item := range items {
		entries, err := item.Entries("each entry of " + e.Key)
		if err != nil {
			return nil, err
		}
		axes, err := readAxes(entries, false)
		if err != nil {
			return nil, err
		}
		if len(axes) == 0 {
			return nil, text.Errorf(e.Line, "%s has an empty entry: name an axis and its value, like {batch: 16}", e.Key)
		}
		if size(axes) > mostCells {
			return nil, text.Errorf(item.Line, "this entry has more than the limit of %d cells: split the suite", mostCells)
		}
		combinations = append(combinations, product(axes)...)
	}
	return combinations, nil
}

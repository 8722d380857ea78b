package config

import (
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"

	"gatehouse/internal/display"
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

const axisPattern = `^[A-Za-z_][A-Za-z0-9_.-]*$`

var axisName = regexp.MustCompile(axisPattern)

func (m *Matrix) decode(d *decoder, e entry) error {
	entries, err := d.entries(e.key, e.value)
	if err != nil {
		return err
	}
	var axes []entry
	for _, child := range entries {
		switch keyName(child.key) {
		case "include":
			m.include, err = d.combinations(child)
		case "exclude":
			m.exclude, err = d.combinations(child)
		default:
			axes = append(axes, child)
		}
		if err != nil {
			return err
		}
	}
	m.axes, err = d.axes(axes, false)
	return err
}

func (d *decoder) axes(entries []entry, env bool) (axes [][]Setting, err error) {
	for _, e := range entries {
		var found [][]Setting
		if e.key == "env" && !env {
			var variables []entry
			if variables, err = d.entries(e.key, e.value); err == nil {
				found, err = d.axes(variables, true)
			}
		} else {
			found = make([][]Setting, 1)
			found[0], err = d.axis(e, env)
		}
		if err != nil {
			return nil, err
		}
		// An axis that a merge brought in gives way to the mapping's own.
		axes = slices.DeleteFunc(axes, func(old []Setting) bool { return old[0].Axis == e.key })
		axes = append(axes, found...)
	}
	return axes, nil
}

func (d *decoder) axis(e entry, env bool) (values []Setting, err error) {
	if !axisName.MatchString(e.key) {
		return nil, text.Errorf(e.line, `%q cannot name an axis: use letters, digits and "_"`, e.key)
	}
	items, err := d.items(e.value)
	if err != nil {
		return nil, err
	}
	if e.value.Type() == ast.NullType && e.value.GetToken().Type != token.ImplicitNullType {
		items = []ast.Node{e.value}
	}
	if len(items) == 0 {
		return nil, text.Errorf(e.line, "the axis %q has no values: list some, like [8, 16]", e.key)
	}
	for _, item := range items {
		setting := Setting{Axis: e.key, Env: env || e.key == strings.ToUpper(e.key), line: lineOf(item)}
		if item.Type() != ast.NullType {
			if setting.Value, err = written(item); err != nil {
				return nil, text.Errorf(setting.line, "each value of the axis %q %w: %s", e.key, err, advice(e.key))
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

func (d *decoder) combinations(e entry) (combinations [][]Setting, err error) {
	items, err := d.items(e.value)
	if err != nil {
		return nil, err
	}
	for _, item := range items {
		entries, err := d.entries("each entry of "+e.key, item)
		if err != nil {
			return nil, err
		}
		axes, err := d.axes(entries, false)
		if err != nil {
			return nil, err
		}
		if len(axes) == 0 {
			return nil, text.Errorf(e.line, "%s has an empty entry: name an axis and its value, like {batch: 16}", e.key)
		}
		if size(axes) > mostCells {
			return nil, text.Errorf(lineOf(item), "this entry has more than the limit of %d cells: split the suite", mostCells)
		}
		combinations = append(combinations, product(axes)...)
	}
	return combinations, nil
}

// items resolves a list's items. One written without a list is a list of one.
func (d *decoder) items(node ast.Node) (items []ast.Node, err error) {
	if node, err = d.resolve(node); err != nil || node.Type() == ast.NullType {
		return nil, err
	}
	items = []ast.Node{node}
	if list, ok := node.(*ast.SequenceNode); ok {
		items = slices.Clone(list.Values)
	}
	for i := range items {
		if items[i], err = d.resolve(items[i]); err != nil {
			return nil, err
		}
	}
	return items, nil
}

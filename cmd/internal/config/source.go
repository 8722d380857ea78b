package config

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"

	"gatehouse/internal/display"
)

// scalar is text that is written back as it was read: 16 and not "16".
type scalar string

var plainScalar = regexp.MustCompile(`^[\w./][\w./+-]*( [\w./$=+-]+)*$`)

// MarshalYAML implements yaml.BytesMarshaler.
func (s scalar) MarshalYAML() ([]byte, error) {
	if plainScalar.MatchString(string(s)) && !strings.EqualFold(string(s), "null") {
		return []byte(s), nil
	}
	return display.MarshalJSON(string(s))
}

// tree is a node with its aliases and merges resolved.
func (d *decoder) tree(node ast.Node) (any, error) {
	node, err := d.resolve(node)
	if err != nil || node.Type() == ast.NullType {
		return nil, err
	}
	switch node := node.(type) {
	case *ast.SequenceNode:
		return itemsOf(node, d.tree)
	case ast.MapNode:
		return d.mapping(node.(ast.Node))
	}
	text, err := written(node)
	return scalar(text), err
}

func itemsOf(list *ast.SequenceNode, read func(ast.Node) (any, error)) (items []any, err error) {
	items = make([]any, len(list.Values))
	for i := 0; i < len(items) && err == nil; i++ {
		items[i], err = read(list.Values[i])
	}
	return items, err
}

func (d *decoder) mapping(node ast.Node) (mapping yaml.MapSlice, err error) {
	entries, err := d.entries("this", node)
	for i := 0; i < len(entries) && err == nil; i++ {
		item := yaml.MapItem{Key: entries[i].key}
		item.Value, err = d.tree(entries[i].value)
		mapping = append(slices.DeleteFunc(mapping, func(old yaml.MapItem) bool { return old.Key == item.Key }), item)
	}
	return mapping, err
}

// keepSource notes how a suite is written, and where.
func (d *decoder) keepSource(suite *Suite, node ast.Node) (err error) {
	if suite.source, err = d.mapping(node); err != nil {
		return err
	}
	// Only in a body does it matter whether 1 was in quotes, so it is kept as its JSON.
	if load, ok := valueOf(suite.source, "load").(yaml.MapSlice); ok {
		if i := indexOf(load, "body"); i >= 0 {
			load[i].Value = scalar(suite.Load.Body)
		}
	}
	suite.lines = map[string]int{}
	return d.noteLines(suite.lines, "", node)
}

func indexOf(mapping yaml.MapSlice, key string) int {
	return slices.IndexFunc(mapping, func(item yaml.MapItem) bool { return keyName(item.Key.(string)) == key })
}

// valueOf returns nil unless node is a mapping with this key.
func valueOf(node any, key string) any {
	mapping, _ := node.(yaml.MapSlice)
	if i := indexOf(mapping, key); i >= 0 {
		return mapping[i].Value
	}
	return nil
}

func (d *decoder) noteLines(lines map[string]int, parent string, node ast.Node) error {
	entries, err := d.entries("this", node)
	for i := 0; i < len(entries) && err == nil; i++ {
		name := parent + keyName(entries[i].key)
		lines[name] = entries[i].line
		if slices.ContainsFunc(suiteKeys(), func(k key) bool { return strings.HasPrefix(k.name, name+".") }) {
			err = d.noteLines(lines, name+".", entries[i].value)
		}
	}
	return err
}

// Only returns a suite file that measures one of the suite's cells.
func (s Suite) Only(cell Cell) ([]byte, error) {
	keys := slices.DeleteFunc(slices.Clone(s.source), func(item yaml.MapItem) bool {
		return slices.Contains([]string{"matrix", "tune"}, keyName(item.Key.(string)))
	})
	var matrix, env yaml.MapSlice
	for _, setting := range cell.Settings {
		item := yaml.MapItem{Key: setting.Axis, Value: scalar(setting.Value)}
		if setting.Env {
			env = append(env, item)
		} else {
			matrix = append(matrix, item)
		}
	}
	if env != nil {
		matrix = append(matrix, yaml.MapItem{Key: "env", Value: env})
	}
	keys = append(keys, yaml.MapItem{Key: "matrix", Value: matrix})
	return yaml.MarshalWithOptions(yaml.MapSlice{{Key: "suites", Value: yaml.MapSlice{{Key: s.Name, Value: keys}}}}, yaml.IndentSequence(true))
}

// unshaping are the keys that change no figure, or that a series' name already tells.
var unshaping = []string{"output", "timeout", "quick", "device", "python"}

// Shaping returns, as written, the keys that shape the suite's figures and are
// not part of a series' name. A verdict names them when they change.
func (s Suite) Shaping() map[string]string {
	settings := map[string]string{}
	for _, k := range suiteKeys() {
		if !s.takes(k) || k.isList || slices.Contains(unshaping, k.name) {
			continue
		}
		var node any = s.source
		for name := range strings.SplitSeq(k.name, ".") {
			node = valueOf(node, name)
		}
		text, _ := node.(scalar)
		settings[k.name] = cmp.Or(fmt.Sprintf("%.200s", strings.TrimSpace(string(text))), "default")
	}
	return settings
}

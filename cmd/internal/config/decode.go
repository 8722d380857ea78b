package config

import (
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"

	"gatehouse/warehouse/text"
)

// decoder fills structs from the parsed tree. The library's own decoder turns
// 1.10 into "1.1", and cannot say which keys an unknown one might have meant.
type decoder struct {
	file    string
	anchors map[string]ast.Node
	budget  int // of nodes, since aliases can multiply a small file without end
}

const (
	mostNodes  = 100_000
	mostLevels = 100
)

// tooDeep matches lists and mappings that open one within the other, past any use.
var tooDeep = regexp.MustCompile(fmt.Sprintf(`(?:(?:[\[{]|[-?] )\s*(?:\w+:\s*)?){%d}`, mostLevels))

// checkDepth comes before the parser, whose time and memory grow with the square of the depth.
func checkDepth(content string) error {
	if at := tooDeep.FindStringIndex(content); at != nil {
		return text.Errorf(1+strings.Count(content[:at[0]], "\n"), "this is nested deeper than the limit of %d levels", mostLevels)
	}
	return nil
}

func decode(file, content string, target func(topKeys []string) any) error {
	if err := checkDepth(content); err != nil {
		return err
	}
	tree, err := parser.ParseBytes([]byte(content), 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
		return text.Errorf(syntax.GetToken().Position.Line, "not valid YAML: %s (indent with spaces, and quote text that holds \": \" or starts with \"*\")", syntax.GetMessage())
	} else if err != nil {
		return err
	}
	documents := slices.DeleteFunc(tree.Docs, func(doc *ast.DocumentNode) bool {
		return doc.Body == nil || doc.Body.Type() == ast.DirectiveType || doc.Body.Type() == ast.CommentType
	})
	if len(documents) == 0 {
		return nil
	}
	if len(documents) > 1 {
		return text.Errorf(lineOf(documents[1].Body), `a second document starts here: remove the "---" above`)
	}
	body := documents[0].Body
	d := decoder{file, map[string]ast.Node{}, mostNodes}
	for _, node := range ast.Filter(ast.AnchorType, body) {
		anchor := node.(*ast.AnchorNode)
		d.anchors[anchor.Name.GetToken().Value] = anchor.Value
	}
	entries, err := d.entries("the file", body)
	if err != nil {
		return err
	}
	var keys []string
	for _, entry := range entries {
		keys = append(keys, entry.key)
	}
	return d.fill(entry{"the file", lineOf(body), body}, reflect.ValueOf(target(keys)).Elem())
}

func lineOf(node ast.Node) int { return node.GetToken().Position.Line }

type entry struct {
	key   string
	line  int
	value ast.Node
}

// resolve looks through anchors, aliases and tags.
func (d *decoder) resolve(node ast.Node) (ast.Node, error) {
	for {
		if d.budget--; d.budget < 0 {
			return nil, text.Errorf(lineOf(node), "aliases make the file larger than the limit of %d values", mostNodes)
		}
		switch wrapper := node.(type) {
		case *ast.AnchorNode:
			node = wrapper.Value
		case *ast.TagNode:
			if tag := wrapper.Start.Value; !strings.HasPrefix(tag, "!!") {
				return nil, text.Errorf(lineOf(wrapper), `YAML takes %s for a tag: put quotes around text that starts with "!"`, tag)
			}
			node = wrapper.Value
		case *ast.AliasNode:
			name := wrapper.Value.GetToken().Value
			if node = d.anchors[name]; node == nil {
				return nil, text.Errorf(lineOf(wrapper), `there is no anchor %q: put quotes around text that starts with "*"`, name)
			}
		default:
			return node, nil
		}
	}
}

// entries lists a mapping's entries, the merged ones first so that its own win.
func (d *decoder) entries(name string, node ast.Node) (entries []entry, err error) {
	if node, err = d.resolve(node); err != nil || node.Type() == ast.NullType {
		return nil, err
	}
	mapping, ok := node.(ast.MapNode)
	if !ok {
		return nil, text.Errorf(lineOf(node), `%s takes lines of the form "key: value"`, name)
	}
	for pairs := mapping.MapRange(); pairs.Next(); {
		key := pairs.Key()
		if !key.IsMergeKey() {
			entries = append(entries, entry{key.GetToken().Value, lineOf(key), pairs.Value()})
			continue
		}
		sources := []ast.Node{pairs.Value()}
		if list, ok := pairs.Value().(*ast.SequenceNode); ok {
			sources = list.Values
		}
		for _, source := range sources {
			merged, err := d.entries(`"<<"`, source)
			if err != nil {
				return nil, err
			}
			entries = append(merged, entries...)
		}
	}
	return entries, nil
}

func (d *decoder) fill(e entry, target reflect.Value) (err error) {
	if e.value, err = d.resolve(e.value); err != nil {
		return err
	}
	if own, ok := target.Addr().Interface().(interface{ decode(*decoder, entry) error }); ok {
		return own.decode(d, e)
	}
	_, scalar := target.Addr().Interface().(encoding.TextUnmarshaler)
	switch kind := target.Kind(); {
	case scalar:
	case kind == reflect.Pointer && e.value.Type() != ast.NullType:
		target.Set(reflect.New(target.Type().Elem()))
		return d.fill(e, target.Elem())
	case kind == reflect.Struct:
		return d.fillStruct(e, target)
	case kind == reflect.Map:
		return d.fillMap(e, target)
	case kind == reflect.Slice:
		return d.fillSlice(e, target)
	}
	if e.value.Type() == ast.NullType {
		return nil
	}
	if err := fillScalar(e.value, target); err != nil {
		return text.Errorf(e.line, "%s: %w", e.key, err)
	}
	return nil
}

func (d *decoder) fillStruct(e entry, target reflect.Value) error {
	entries, err := d.entries(e.key, e.value)
	if err != nil {
		return err
	}
	var keys []string
	fields := map[string]reflect.Value{}
	for _, field := range reflect.VisibleFields(target.Type()) {
		if key := field.Tag.Get("yaml"); key != "" {
			keys, fields[key] = append(keys, key), target.FieldByIndex(field.Index)
		}
	}
	for _, child := range entries {
		if field, known := fields[keyName(child.key)]; known {
			err = d.fill(child, field)
		} else if !strings.HasPrefix(child.key, "x-") { // a place to keep anchors
			err = text.Errorf(child.line, "unknown key %q: %s", child.key, keyHint(child.key, keys))
		}
		if err != nil {
			return err
		}
	}
	if positioned, ok := target.Addr().Interface().(interface{ setPosition(Position) }); ok {
		positioned.setPosition(Position{d.file, e.line})
	}
	if suite, ok := target.Addr().Interface().(*Suite); ok {
		if err := d.keepSource(suite, e.value); err != nil {
			return err
		}
	}
	if checked, ok := target.Interface().(interface{ Check() error }); ok {
		if err := checked.Check(); err != nil {
			return text.Errorf(e.line, "%w", err)
		}
	}
	return nil
}

// keyName takes Fail-On for fail_on.
func keyName(written string) string { return strings.ReplaceAll(strings.ToLower(written), "-", "_") }

func (d *decoder) fillMap(e entry, target reflect.Value) error {
	entries, err := d.entries(e.key, e.value)
	if err != nil {
		return err
	}
	target.Set(reflect.MakeMap(target.Type()))
	for _, child := range entries {
		value := reflect.New(target.Type().Elem()).Elem()
		if err := d.fill(child, value); err != nil {
			return err
		}
		target.SetMapIndex(reflect.ValueOf(child.key), value)
	}
	return nil
}

// fillSlice takes one item written without a list as a list of one.
func (d *decoder) fillSlice(e entry, target reflect.Value) error {
	items := []ast.Node{e.value}
	if list, ok := e.value.(*ast.SequenceNode); ok {
		items = list.Values
	} else if e.value.Type() == ast.NullType {
		return nil
	}
	target.Set(reflect.MakeSlice(target.Type(), len(items), len(items)))
	for i, item := range items {
		if err := d.fill(entry{e.key, lineOf(item), item}, target.Index(i)); err != nil {
			return err
		}
	}
	return nil
}

func fillScalar(node ast.Node, target reflect.Value) error {
	text, err := written(node)
	if err != nil {
		return err
	}
	return setText(text, target)
}

// written is a scalar's text as the file has it.
func written(node ast.Node) (string, error) {
	if _, ok := node.(ast.ScalarNode); !ok {
		return "", errors.New("takes one value, not a list or a mapping")
	}
	if block, ok := node.(*ast.LiteralNode); ok {
		return block.Value.Value, nil
	}
	return node.GetToken().Value, nil
}

func setText(text string, target reflect.Value) error {
	if value, ok := target.Addr().Interface().(encoding.TextUnmarshaler); ok {
		return value.UnmarshalText([]byte(text))
	}
	if target.Kind() != reflect.Bool {
		target.SetString(text)
		return nil
	}
	on, err := isOn(text)
	target.SetBool(on)
	return err
}

var switchWords = []string{"false", "true", "no", "yes", "off", "on"}

func isOn(text string) (bool, error) {
	i := slices.Index(switchWords, strings.ToLower(text))
	if i < 0 {
		return false, errors.New("takes true or false")
	}
	return i%2 == 1, nil
}

package strictyaml

import (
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
	homes   map[string][]string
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

// Parse returns the top of a file, which is the zero Node if the file is empty.
// homes says where each key can stand, for one that is in the wrong place.
func Parse(file, content string, homes map[string][]string) (top Node, err error) {
	if err := checkDepth(content); err != nil {
		return top, err
	}
	tree, err := parser.ParseBytes([]byte(content), 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
		return top, text.Errorf(syntax.GetToken().Position.Line, "not valid YAML: %s (indent with spaces, and quote text that holds \": \" or starts with \"*\")", syntax.GetMessage())
	} else if err != nil {
		return top, err
	}
	documents := slices.DeleteFunc(tree.Docs, func(doc *ast.DocumentNode) bool {
		return doc.Body == nil || doc.Body.Type() == ast.DirectiveType || doc.Body.Type() == ast.CommentType
	})
	if len(documents) == 0 {
		return top, nil
	}
	if len(documents) > 1 {
		return top, text.Errorf(lineOf(documents[1].Body), `a second document starts here: remove the "---" above`)
	}
	body := documents[0].Body
	d := &decoder{file, homes, map[string]ast.Node{}, mostNodes}
	for _, node := range ast.Filter(ast.AnchorType, body) {
		anchor := node.(*ast.AnchorNode)
		d.anchors[anchor.Name.GetToken().Value] = anchor.Value
	}
	return Node{"the file", lineOf(body), d, body}, nil
}

// Decode fills what target points to. After a struct's keys it calls its method
// Decoded(Node) error or else Check() error, if it has one.
// A type with UnmarshalNode(Node) error reads itself.
func (n Node) Decode(target any) error {
	return n.fill(reflect.ValueOf(target).Elem(), "")
}

func (n Node) fill(target reflect.Value, form Form) (err error) {
	if n, err = n.resolve(); err != nil {
		return err
	}
	if own, ok := target.Addr().Interface().(interface{ UnmarshalNode(Node) error }); ok {
		return own.UnmarshalNode(n)
	}
	switch kind := target.Kind(); {
	case ReadsText(target.Type()):
	case kind == reflect.Pointer && !n.IsNull():
		target.Set(reflect.New(target.Type().Elem()))
		return n.fill(target.Elem(), form)
	case kind == reflect.Struct:
		return n.fillStruct(target)
	case kind == reflect.Map:
		return n.fillMap(target)
	case kind == reflect.Slice && !n.IsNull():
		return n.fillSlice(target, form)
	}
	if n.IsNull() {
		return nil
	}
	written, err := n.Text()
	if err != nil && form == JSON {
		return n.fillJSON(target)
	}
	if err == nil {
		err = form.Set(target, written)
	}
	if err != nil {
		return text.Errorf(n.Line, "%s: %w", n.Key, err)
	}
	return nil
}

func (n Node) fillStruct(target reflect.Value) error {
	entries, err := n.Entries(n.Key)
	if err != nil {
		return err
	}
	var keys []string
	fields := Fields(target.Type())
	for _, field := range fields {
		keys = append(keys, field.Key)
	}
	for _, entry := range entries {
		if i := slices.Index(keys, KeyName(entry.Key)); i >= 0 {
			err = entry.fill(target.FieldByIndex(fields[i].Index), fields[i].Form)
		} else if !strings.HasPrefix(entry.Key, "x-") { // a place to keep anchors
			err = text.Errorf(entry.Line, "unknown key %q: %s", entry.Key, n.decoder.keyHint(entry.Key, keys))
		}
		if err != nil {
			return err
		}
	}
	if own, ok := target.Addr().Interface().(interface{ Decoded(Node) error }); ok {
		return own.Decoded(n)
	}
	if checked, ok := target.Interface().(interface{ Check() error }); ok {
		if err := checked.Check(); err != nil {
			return text.Errorf(n.Line, "%w", err)
		}
	}
	return nil
}

func (n Node) fillMap(target reflect.Value) error {
	entries, err := n.Entries(n.Key)
	target.Set(reflect.MakeMap(target.Type()))
	for i := 0; i < len(entries) && err == nil; i++ {
		value := reflect.New(target.Type().Elem()).Elem()
		err = entries[i].fill(value, "")
		target.SetMapIndex(reflect.ValueOf(entries[i].Key), value)
	}
	return err
}

func (n Node) fillSlice(target reflect.Value, form Form) (err error) {
	items := n.items()
	// An empty list of numbers or words is the same as no key. Others differ: "when: []" means never.
	if target.SetZero(); len(items) > 0 || form == "" {
		target.Set(reflect.MakeSlice(target.Type(), len(items), len(items)))
	}
	for i := 0; i < len(items) && err == nil; i++ {
		err = items[i].fill(target.Index(i), form)
	}
	return err
}

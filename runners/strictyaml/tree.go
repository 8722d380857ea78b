package strictyaml

import (
	"encoding/json"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"

	"gatehouse/internal/display"
	"gatehouse/warehouse/text"
)

// Scalar is text that is written back as it was read: 16 and not "16".
type Scalar string

var plainScalar = regexp.MustCompile(`^[\w./][\w./+-]*( [\w./$=+-]+)*$`)

// MarshalYAML implements yaml.BytesMarshaler.
func (s Scalar) MarshalYAML() ([]byte, error) {
	if plainScalar.MatchString(string(s)) && !strings.EqualFold(string(s), "null") {
		return []byte(s), nil
	}
	return display.MarshalJSON(string(s))
}

// Tree returns a node with its aliases and merges resolved: nil, a Scalar, an []any or a yaml.MapSlice.
func (n Node) Tree() (any, error) {
	return n.convert(func(_ Node, written string) any { return Scalar(written) }, func(mapping yaml.MapSlice) any { return mapping })
}

func (n Node) convert(scalar func(Node, string) any, mapping func(yaml.MapSlice) any) (_ any, err error) {
	if n, err = n.resolve(); err != nil || n.IsNull() {
		return nil, err
	}
	switch n.value.(type) {
	case *ast.SequenceNode:
		items := n.items()
		values := make([]any, len(items))
		for i := 0; i < len(items) && err == nil; i++ {
			values[i], err = items[i].convert(scalar, mapping)
		}
		return values, err
	case ast.MapNode:
		var pairs yaml.MapSlice
		entries, err := n.Entries("this")
		for i := 0; i < len(entries) && err == nil; i++ {
			pair := yaml.MapItem{Key: entries[i].Key}
			pair.Value, err = entries[i].convert(scalar, mapping)
			pairs = append(slices.DeleteFunc(pairs, func(old yaml.MapItem) bool { return old.Key == pair.Key }), pair)
		}
		return mapping(pairs), err
	}
	written, err := n.Text()
	return scalar(n, written), err
}

func (n Node) fillJSON(target reflect.Value) error {
	value, err := n.convert(jsonScalar, func(pairs yaml.MapSlice) any {
		object := map[string]any{}
		for _, pair := range pairs {
			object[pair.Key.(string)] = pair.Value
		}
		return object
	})
	if err != nil {
		return err
	}
	encoded, err := json.Marshal(value)
	if err != nil {
		return text.Errorf(n.Line, "%s: %w", n.Key, err)
	}
	target.SetString(string(encoded))
	return nil
}

// jsonScalar tells numbers and truth values from text. A number keeps its digits.
func jsonScalar(n Node, written string) any {
	if truth, ok := n.value.(*ast.BoolNode); ok {
		return truth.Value
	}
	kind := n.value.GetToken().Type
	quoted := kind == token.SingleQuoteType || kind == token.DoubleQuoteType || n.value.Type() == ast.LiteralType
	if !quoted && json.Valid([]byte(written)) {
		return json.RawMessage(written)
	}
	return written
}

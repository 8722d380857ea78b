package config

import (
	"encoding/json"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"

	"gatehouse/warehouse/text"
)

// Body is a JSON object, written as a mapping or as JSON in quotes.
type Body string

func (b *Body) decode(d *decoder, e entry) error {
	if e.value.Type() == ast.NullType {
		return nil
	}
	if quoted, err := written(e.value); err == nil {
		*b = Body(quoted)
		return nil
	}
	value, err := d.typed(e.value)
	if err != nil {
		return err
	}
	encoded, err := json.Marshal(value)
	if err != nil {
		return text.Errorf(e.line, "%s: %w", e.key, err)
	}
	*b = Body(encoded)
	return nil
}

// typed is like tree, but tells numbers and truth values from text.
func (d *decoder) typed(node ast.Node) (any, error) {
	node, err := d.resolve(node)
	if err != nil || node.Type() == ast.NullType {
		return nil, err
	}
	switch node := node.(type) {
	case *ast.SequenceNode:
		return itemsOf(node, d.typed)
	case ast.MapNode:
		entries, err := d.entries("this", node.(ast.Node))
		fields := map[string]any{}
		for i := 0; i < len(entries) && err == nil; i++ {
			fields[entries[i].key], err = d.typed(entries[i].value)
		}
		return fields, err
	case *ast.BoolNode:
		return node.Value, nil
	}
	value, err := written(node)
	if !isQuoted(node) && json.Valid([]byte(value)) {
		return json.RawMessage(value), err // a number, with its digits as they were written
	}
	return value, err
}

func isQuoted(node ast.Node) bool {
	kind := node.GetToken().Type
	return kind == token.SingleQuoteType || kind == token.DoubleQuoteType || node.Type() == ast.LiteralType
}

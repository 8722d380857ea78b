package strictyaml

import (
	"errors"
	"strings"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"

	"gatehouse/warehouse/text"
)

// Node is a value in a file.
type Node struct {
	Key     string // as written; an item has its list's
	Line    int
	decoder *decoder
	value   ast.Node
}

func lineOf(node ast.Node) int { return node.GetToken().Position.Line }

func (n Node) child(key string, value ast.Node) Node {
	return Node{key, lineOf(value), n.decoder, value}
}

// File is the name that Parse was given.
func (n Node) File() string { return n.decoder.file }

// IsNull reports whether the value is null or left out.
func (n Node) IsNull() bool { return n.value.Type() == ast.NullType }

// resolve looks through anchors, aliases and tags.
func (n Node) resolve() (Node, error) {
	for {
		if n.decoder.budget--; n.decoder.budget < 0 {
			return n, text.Errorf(lineOf(n.value), "aliases make the file larger than the limit of %d values", mostNodes)
		}
		switch wrapper := n.value.(type) {
		case *ast.AnchorNode:
			n.value = wrapper.Value
		case *ast.TagNode:
			if tag := wrapper.Start.Value; !strings.HasPrefix(tag, "!!") {
				return n, text.Errorf(lineOf(wrapper), `YAML takes %s for a tag: put quotes around text that starts with "!"`, tag)
			}
			n.value = wrapper.Value
		case *ast.AliasNode:
			name := wrapper.Value.GetToken().Value
			if n.value = n.decoder.anchors[name]; n.value == nil {
				return n, text.Errorf(lineOf(wrapper), `there is no anchor %q: put quotes around text that starts with "*"`, name)
			}
		default:
			return n, nil
		}
	}
}

// Entries lists a mapping's entries, the merged ones first so that its own win. An error calls it name.
func (n Node) Entries(name string) (entries []Node, err error) {
	if n, err = n.resolve(); err != nil || n.IsNull() {
		return nil, err
	}
	mapping, ok := n.value.(ast.MapNode)
	if !ok {
		return nil, text.Errorf(lineOf(n.value), `%s takes lines of the form "key: value"`, name)
	}
	for pairs := mapping.MapRange(); pairs.Next(); {
		entry := Node{pairs.Key().GetToken().Value, lineOf(pairs.Key()), n.decoder, pairs.Value()}
		if !pairs.Key().IsMergeKey() {
			entries = append(entries, entry)
			continue
		}
		for _, source := range entry.items() {
			merged, err := source.Entries(`"<<"`)
			if err != nil {
				return nil, err
			}
			entries = append(merged, entries...)
		}
	}
	return entries, nil
}

// items takes one item written without a list as a list of one.
func (n Node) items() (items []Node) {
	list, ok := n.value.(*ast.SequenceNode)
	if !ok {
		return []Node{n.child(n.Key, n.value)}
	}
	for _, value := range list.Values {
		items = append(items, n.child(n.Key, value))
	}
	return items
}

// Items lists a list's items, or the one that is written without a list. Each has the line of its own text.
func (n Node) Items() (items []Node, err error) {
	if n, err = n.resolve(); err != nil || n.IsNull() {
		return nil, err
	}
	for _, item := range n.items() {
		if item, err = item.resolve(); err != nil {
			return nil, err
		}
		items = append(items, n.child(n.Key, item.value))
	}
	return items, nil
}

// SaysNull reports whether the value is written as null or ~, and not just left out.
func (n Node) SaysNull() bool { return n.IsNull() && n.value.GetToken().Type != token.ImplicitNullType }

// Text is a scalar's text as the file has it.
func (n Node) Text() (string, error) {
	if _, ok := n.value.(ast.ScalarNode); !ok {
		return "", errors.New("takes one value, not a list or a mapping")
	}
	if block, ok := n.value.(*ast.LiteralNode); ok {
		return block.Value.Value, nil
	}
	return n.value.GetToken().Value, nil
}

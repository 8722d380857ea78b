// Package jsontree reads JSON as benchmarks really write it: several values to
// a file, between lines of other output, with NaN and Infinity, or cut off.
// encoding/json takes none of these, and forgets where a value stood.
package jsontree

import (
	"errors"
	"strings"

	"gatehouse/warehouse/text"
)

// MaxDepth is how deeply values may be nested.
const MaxDepth = 100

// ErrCutOff is wrapped by the error for a file that ends inside a value.
var ErrCutOff = errors.New("the JSON is cut off")

// node is a value or a key. Nodes are listed in the order of the text, so that
// a container's children follow it.
type node struct {
	start, end uint32 // in the text; end is 0 if the value is unfinished
	next       uint32 // the first node that is not within this one
}

type document struct {
	text  string
	nodes []node
}

// Find returns the objects, and lists of objects, that start a line of content
// or follow another. If one is broken it is returned as far as it goes, and so
// is the first such error. Content must be shorter than 4 GiB.
func Find(content string) (values []Value, err error) {
	p := parser{document: &document{text: content}}
	for p.skipSpace(); p.at < len(content); p.skipSpace() {
		if !startsRecord(content[p.at:]) {
			p.skipLine()
			continue
		}
		start := p.at
		values = append(values, Value{p.document, uint32(len(p.nodes))})
		problem := p.value(1)
		if problem == valid {
			continue
		}
		if err == nil {
			err = p.explain(problem)
		}
		if problem == tooDeep {
			break
		}
		// The line that broke this value may start the next.
		if line := start + strings.LastIndexByte(content[start:p.at], '\n'); line > start && strings.TrimSpace(content[line:p.at]) == "" {
			p.at = line
		} else {
			p.skipLine()
		}
	}
	return values, err
}

const space = " \t\n"

// startsRecord tells JSON from the likes of "[INFO]" and Python's "{'loss': 1}".
func startsRecord(rest string) bool {
	if list, ok := strings.CutPrefix(rest, "["); ok {
		return strings.HasPrefix(strings.TrimLeft(list, space), "{}") || startsObject(strings.TrimLeft(list, space))
	}
	return startsObject(rest)
}

func startsObject(rest string) bool {
	object, ok := strings.CutPrefix(rest, "{")
	return ok && strings.HasPrefix(strings.TrimLeft(object, space), `"`)
}

type problem int

const (
	valid problem = iota
	invalid
	tooDeep
)

type parser struct {
	*document
	at int
}

func (p *parser) explain(found problem) error {
	line := text.LineAt(p.text, min(p.at, len(strings.TrimRight(p.text, " \t\n"))))
	switch rest, _, _ := strings.Cut(p.text[p.at:], "\n"); {
	case found == tooDeep:
		return text.Errorf(line, "the JSON is nested deeper than the limit of %d levels", MaxDepth)
	case strings.TrimSpace(p.text[p.at:]) == "":
		return text.Errorf(line, "%w: check that the benchmark ran to its end", ErrCutOff)
	default:
		return text.Errorf(line, "not valid JSON at %.30q: look for a missing comma or quote, a comment, or other output in the middle", rest)
	}
}

func (p *parser) skipSpace() {
	for p.at < len(p.text) && (p.text[p.at] == ' ' || p.text[p.at] == '\n' || p.text[p.at] == '\t') {
		p.at++
	}
}

func (p *parser) skipLine() {
	line, _, _ := strings.Cut(p.text[p.at:], "\n")
	p.at += len(line)
}

// take moves past the next character if it is c.
func (p *parser) take(c byte) bool {
	p.skipSpace()
	if p.at < len(p.text) && p.text[p.at] == c {
		p.at++
		return true
	}
	return false
}

func (p *parser) value(depth int) problem {
	p.skipSpace()
	index, start := len(p.nodes), p.at
	var found problem
	switch {
	case depth > MaxDepth:
		return tooDeep
	case p.take('{'):
		p.nodes = append(p.nodes, node{start: uint32(start)})
		found = p.members('}', depth)
	case p.take('['):
		p.nodes = append(p.nodes, node{start: uint32(start)})
		found = p.members(']', depth)
	case p.scalar():
		p.nodes = append(p.nodes, node{start: uint32(start)})
	default:
		return invalid
	}
	p.nodes[index].next = uint32(len(p.nodes))
	if found == valid {
		p.nodes[index].end = uint32(p.at)
	}
	return found
}

// members allows a comma after the last, which editing by hand often leaves.
func (p *parser) members(closing byte, depth int) problem {
	for !p.take(closing) {
		if closing == '}' {
			if !strings.HasPrefix(p.text[p.at:], `"`) || p.value(depth) != valid || !p.take(':') {
				return invalid
			}
		}
		if found := p.value(depth + 1); found != valid {
			return found
		}
		if !p.take(',') && !strings.HasPrefix(p.text[p.at:], string(closing)) {
			return invalid
		}
	}
	return valid
}

func (p *parser) scalar() bool {
	start := p.at
	if p.take('"') {
		for ; p.at < len(p.text) && p.text[p.at] != '\n'; p.at++ {
			if p.text[p.at] == '"' {
				p.at++
				return true
			}
			if p.text[p.at] == '\\' && p.at+1 < len(p.text) {
				p.at++
			}
		}
		return false
	}
	for p.at < len(p.text) && strings.IndexByte(",]} \t\n", p.text[p.at]) < 0 {
		p.at++
	}
	// A number at the very end may have lost digits.
	if strings.TrimLeft(p.text[p.at:], " \t\n") == "" {
		return false
	}
	if !isLiteral(p.text[start:p.at]) {
		p.at = start
		return false
	}
	return true
}

func isLiteral(word string) bool {
	switch strings.TrimPrefix(word, "-") {
	case "NaN", "Infinity", "nan", "inf":
		return true
	}
	if word == "true" || word == "false" || word == "null" {
		return true
	}
	digits := false
	for i := range len(word) {
		if c := word[i]; c >= '0' && c <= '9' {
			digits = true
		} else if c != '.' && c != '-' && c != '+' && c != 'e' && c != 'E' {
			return false
		}
	}
	return digits
}

package actionstest

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
)

type object = map[string]any

// contexts are what an expression can name: github, inputs, steps and so on.
type contexts object

var (
	placeholder = regexp.MustCompile(`(?s)\$\{\{(.*?)\}\}`)
	token       = regexp.MustCompile(`'(?:[^']|'')*'|[\w.-]+|[=!]=|&&|\|\||\S`)
)

// expand replaces each ${{ }} in text.
func (c contexts) expand(text string) string {
	return placeholder.ReplaceAllStringFunc(text, func(match string) string {
		return asText(c.evaluate(placeholder.FindStringSubmatch(match)[1]))
	})
}

// holds evaluates an if. After a failure only one that says always() can.
func (c contexts) holds(condition string, failed bool) bool {
	return (!failed || strings.Contains(condition, "always()")) && (condition == "" || truthy(c.evaluate(condition)))
}

// evaluate knows the part of the language that gatehouse's workflows use, and panics at the rest.
func (c contexts) evaluate(expression string) any {
	p := &parser{c, token.FindAllString(expression, -1)}
	value := p.either()
	if len(p.rest) > 0 {
		panic(fmt.Sprintf("cannot evaluate %q in %q", p.rest[0], expression))
	}
	return value
}

func asText(value any) string {
	if value == nil {
		return ""
	}
	return fmt.Sprint(value)
}

func truthy(value any) bool { return value != nil && value != false && value != "" && value != 0 }

type parser struct {
	contexts
	rest []string
}

func (p *parser) take(token string) bool {
	if len(p.rest) == 0 || p.rest[0] != token {
		return false
	}
	p.rest = p.rest[1:]
	return true
}

func (p *parser) either() any {
	value := p.both()
	for p.take("||") {
		if other := p.both(); !truthy(value) {
			value = other
		}
	}
	return value
}

func (p *parser) both() any {
	value := p.comparison()
	for p.take("&&") {
		if other := p.comparison(); truthy(value) {
			value = other
		}
	}
	return value
}

func (p *parser) comparison() any {
	value := p.operand()
	if equal := p.take("=="); equal || p.take("!=") {
		return strings.EqualFold(asText(value), asText(p.operand())) == equal
	}
	return value
}

func (p *parser) operand() (value any) {
	if p.take("(") {
		defer p.take(")")
		return p.either()
	}
	word := p.rest[0]
	p.rest = p.rest[1:]
	switch {
	case word[0] == '\'':
		return strings.ReplaceAll(word[1:len(word)-1], "''", "'")
	case word == "always":
		return p.take("(") && p.take(")")
	case word == "toJSON":
		encoded, _ := json.MarshalIndent(p.operand(), "", "  ")
		return string(encoded)
	}
	names := strings.Split(word, ".")
	value, known := p.contexts[names[0]]
	if !known {
		panic(fmt.Sprintf("there is no context %q here", names[0]))
	}
	for _, name := range names[1:] {
		parent, _ := value.(object)
		value = parent[name]
	}
	return value
}

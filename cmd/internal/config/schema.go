package config

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/goccy/go-yaml"

	"gatehouse/runners"
)

type object = map[string]any

//go:embed keys.yaml
var keyTexts []byte

func ref(name string) object { return object{"$ref": "#/definitions/" + name} }

func oneOrList(item object) object {
	return object{"if": object{"type": "array"}, "then": object{"items": item}, "else": item}
}

func choice[T any](values ...T) object {
	options := []any{nil}
	for _, value := range values {
		options = append(options, value)
	}
	return object{"enum": options}
}

// Schema returns the JSON Schema of gatehouse.yaml and of suite files. It is
// drawn from the types that they are read into, and knows only the usual
// spelling of each key.
func Schema() ([]byte, error) {
	switches := []any{false, true}
	for _, word := range switchWords[2:] {
		switches = append(switches, word)
	}
	axes := object{"type": []string{"object", "null"}, "propertyNames": object{"pattern": axisPattern}, "additionalProperties": oneOrList(ref("text"))}
	definitions := object{
		"text":        object{"type": []string{"string", "number", "boolean", "null"}},
		"switch":      choice(switches...),
		"Count":       object{"type": []string{"integer", "string", "null"}, "minimum": 1, "pattern": `^\s*[0-9]+\s*$`},
		"Duration":    object{"type": []string{"string", "null"}, "pattern": `^\s*([0-9.]+\s*(ns|us|µs|ms|s|m|h)\s*)+$`, "examples": []string{"90s", "10m", "1h30m"}},
		"Percent":     object{"type": []string{"number", "string", "null"}, "exclusiveMinimum": 0, "pattern": `^\s*[0-9.,]+\s*%?\s*$`, "examples": []string{"5%"}},
		"Constraint":  object{"type": "string", "pattern": constraintPattern, "examples": []string{"peak_memory <= 20GiB"}},
		"FailOn":      choice("low", "medium", "high", "critical", "never"),
		"AlsoFailOn":  choice("missing", "unstable"),
		"Better":      choice("lower", "higher"),
		"Comment":     choice("always", OnProblems),
		"Occasion":    choice(OnPullRequest, InQueue, OnMain, Nightly),
		"Body":        object{"type": []string{"object", "string", "null"}},
		"axes":        axes,
		"combination": with(axes, object{"env": ref("axes")}),
		"Matrix":      with(axes, object{"env": ref("axes"), "include": oneOrList(ref("combination")), "exclude": oneOrList(ref("combination"))}),
	}
	file := schemaOf(reflect.TypeFor[File](), definitions)
	definitions["Suite"].(object)["properties"].(object)["builtin"] = choice(runners.Builtins()...)
	if err := describeKeys(definitions); err != nil {
		return nil, err
	}
	var kinds []object
	for _, kind := range []string{"builtin", "command", "script", "function"} {
		kinds = append(kinds, object{"required": []string{kind}})
	}
	encoded, err := json.MarshalIndent(object{
		"$schema": "http://json-schema.org/draft-07/schema#", "title": "gatehouse.yaml, or a file with one suite",
		"if": object{"type": "object", "anyOf": kinds}, "then": ref("Suite"), "else": file, "definitions": definitions,
	}, "", " ")
	return append(encoded, '\n'), err
}

// describeKeys adds the text that an editor shows for each key.
func describeKeys(definitions object) error {
	var texts map[string]map[string]string
	if err := yaml.Unmarshal(keyTexts, &texts); err != nil {
		return err
	}
	for name, byKey := range texts {
		definition, _ := definitions[name].(object)
		properties, _ := definition["properties"].(object)
		for key, text := range byKey {
			property, found := properties[key].(object)
			if !found {
				return fmt.Errorf("keys.yaml describes %s of %s, which is no key", key, name)
			}
			if property["$ref"] != nil { // beside which draft 7 ignores every keyword
				property = object{"allOf": []object{property}}
			}
			property["description"], properties[key] = text, property
		}
	}
	return nil
}

func with(schema, properties object) object {
	extended := object{"properties": properties}
	for keyword, value := range schema {
		extended[keyword] = value
	}
	return extended
}

// schemaOf follows decoder.fill, and adds the structs that it meets to definitions.
func schemaOf(t reflect.Type, definitions object) object {
	switch _, defined := definitions[t.Name()]; {
	case defined:
		return ref(t.Name())
	case readsText(t) || t.Kind() == reflect.String:
		return ref("text")
	case t.Kind() == reflect.Bool:
		return ref("switch")
	case t.Kind() == reflect.Pointer:
		return schemaOf(t.Elem(), definitions)
	case t.Kind() == reflect.Slice:
		return oneOrList(schemaOf(t.Elem(), definitions))
	case t.Kind() == reflect.Map:
		return object{"type": []string{"object", "null"}, "additionalProperties": schemaOf(t.Elem(), definitions)}
	}
	properties := object{}
	for _, field := range reflect.VisibleFields(t) {
		if key := field.Tag.Get("yaml"); key != "" {
			properties[key] = schemaOf(field.Type, definitions)
		}
	}
	schema := object{"type": []string{"object", "null"}, "properties": properties,
		"patternProperties": object{"^x-": true}, "additionalProperties": false}
	if t.Name() == "" {
		return schema
	}
	definitions[t.Name()] = schema
	return ref(t.Name())
}

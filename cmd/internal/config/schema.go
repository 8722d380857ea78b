package config

import (
	"cmp"
	"encoding/json"
	"maps"
	"reflect"

	"gatehouse/runners"
	"gatehouse/runners/strictyaml"
	"gatehouse/runners/suitefile"
)

type object = map[string]any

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
	axes := object{"type": []string{"object", "null"}, "propertyNames": object{"pattern": suitefile.AxisPattern}, "additionalProperties": oneOrList(ref("text"))}
	definitions := object{
		"text":        object{"type": []string{"string", "number", "boolean", "null"}},
		"switch":      choice[any](false, true, "no", "yes", "off", "on"),
		"Count":       object{"type": []string{"integer", "string", "null"}, "minimum": 1, "pattern": `^\s*[0-9]+\s*$`},
		"Duration":    object{"type": []string{"string", "null"}, "pattern": `^\s*([0-9.]+\s*(ns|us|µs|ms|s|m|h)\s*)+$`, "examples": []string{"90s", "10m", "1h30m"}},
		"Percent":     object{"type": []string{"number", "string", "null"}, "exclusiveMinimum": 0, "pattern": `^\s*[0-9.,]+\s*%?\s*$`, "examples": []string{"5%"}},
		"Constraint":  object{"type": "string", "pattern": suitefile.ConstraintPattern, "examples": []string{"peak_memory <= 20GiB"}},
		"FailOn":      choice("low", "medium", "high", "critical", "never"),
		"AlsoFailOn":  choice("missing", "unstable"),
		"Better":      choice("lower", "higher"),
		"Comment":     choice("always", OnProblems),
		"Occasion":    choice(suitefile.OnPullRequest, suitefile.InQueue, suitefile.OnMain, suitefile.Nightly),
		"Body":        object{"type": []string{"object", "string", "null"}},
		"axes":        axes,
		"combination": with(axes, object{"env": described(ref("axes"), "Values of environment variables.")}),
		"Matrix": with(axes, object{
			"env":     described(ref("axes"), "Axes that set environment variables. An axis in capitals does so anyway."),
			"include": described(oneOrList(ref("combination")), "Adds settings to the cells that have an entry's values, or else adds the entry as a cell."),
			"exclude": described(oneOrList(ref("combination")), "Removes the cells that have all of an entry's values."),
		}),
	}
	file := schemaOf(reflect.TypeFor[File](), "", definitions)
	suiteKeys := definitions["Suite"].(object)["properties"].(object)
	suiteKeys["builtin"] = described(choice(runners.Builtins()...), suiteKeys["builtin"].(object)["description"])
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

// described adds the text that an editor shows for a key.
func described(property object, help any) object {
	if property["$ref"] != nil { // beside which draft 7 ignores every keyword
		property = object{"allOf": []object{property}}
	}
	property["description"] = help
	return property
}

func with(schema, properties object) object {
	extended := object{"properties": properties}
	maps.Copy(extended, schema)
	return extended
}

// formNames are the definitions of the forms that have one.
var formNames = map[strictyaml.Form]string{strictyaml.Count: "Count", strictyaml.Duration: "Duration",
	strictyaml.Percent: "Percent", strictyaml.Switch: "switch", strictyaml.JSON: "Body"}

// schemaOf adds the structs that it meets to definitions.
func schemaOf(t reflect.Type, form strictyaml.Form, definitions object) object {
	switch _, defined := definitions[t.Name()]; {
	case defined:
		return ref(t.Name())
	case t.Kind() == reflect.Pointer:
		return schemaOf(t.Elem(), form, definitions)
	case t.Kind() == reflect.Slice:
		return oneOrList(schemaOf(t.Elem(), form, definitions))
	case t.Kind() == reflect.Map:
		return object{"type": []string{"object", "null"}, "additionalProperties": schemaOf(t.Elem(), form, definitions)}
	case t.Kind() != reflect.Struct || strictyaml.ReadsText(t):
		return ref(cmp.Or(formNames[form], "text"))
	}
	properties := object{}
	for _, field := range strictyaml.Fields(t) {
		properties[field.Key] = described(schemaOf(field.Type, field.Form, definitions), field.Help)
	}
	definitions[t.Name()] = object{"type": []string{"object", "null"}, "properties": properties,
		"patternProperties": object{"^x-": true}, "additionalProperties": false}
	return ref(t.Name())
}

// Package strictyaml reads YAML into structs, and refuses what they do not declare.
// Errors name the line, and say what may have been meant.
//
// A key is declared once, by the tags of a field:
//
//	yaml    its name, or ",inline" for a struct whose keys stand beside the others. An embedded struct is inline.
//	help    what an editor shows for it
//	as      the form of its values, where the field's type does not settle that: see [Form]
//	suites  the built-in suites that take it, where only some do
//	after   the key that it follows in lists, where that is not the field before it
//
// The decoder, the JSON Schema, the hints and the axes of a matrix are all drawn from [Fields].
package strictyaml

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"gatehouse/internal/display"
)

// Field is the declaration of a key.
type Field struct {
	Key, Help string
	Form      Form
	Suites    []string
	Type      reflect.Type
	Index     []int // for reflect.Value.FieldByIndex
}

// Fields lists the keys of a struct.
func Fields(t reflect.Type) (fields []Field) {
	at := 0
	for field := range t.Fields() {
		var found []Field
		if key := field.Tag.Get("yaml"); key == ",inline" || field.Anonymous {
			found = Fields(field.Type)
		} else if key != "" {
			found = []Field{{Key: key, Help: field.Tag.Get("help"), Form: cmp.Or(Form(field.Tag.Get("as")), formOf(field.Type)),
				Suites: strings.Fields(field.Tag.Get("suites")), Type: field.Type}}
		}
		for i := range found {
			found[i].Index = slices.Concat(field.Index, found[i].Index)
		}
		if after := field.Tag.Get("after"); after != "" {
			at = 1 + slices.IndexFunc(fields, func(f Field) bool { return f.Key == after })
		}
		fields, at = slices.Insert(fields, at, found...), at+len(found)
	}
	return fields
}

// Element returns what a pointer, a list or a map holds, however deep.
func Element(t reflect.Type) reflect.Type {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice || t.Kind() == reflect.Map {
		t = t.Elem()
	}
	return t
}

// KeyName takes Fail-On for fail_on.
func KeyName(written string) string { return strings.ReplaceAll(strings.ToLower(written), "-", "_") }

// elsewhere gives, for what other tools call a setting, its names here.
var elsewhere = map[string][]string{
	"batch_size": {"batch", "batches"}, "batch_sizes": {"batch", "batches"},
	"seq_len": {"length", "lengths"}, "sequence_length": {"length", "lengths"},
	"dtype": {"type", "types"}, "precision": {"type", "types"},
	"world_size": {"ranks"}, "nproc_per_node": {"ranks"}, "num_gpus": {"ranks"},
	"lr": {"learning_rate"}, "bucket_cap_mb": {"bucket_mb"}, "steps": {"iterations"},
	"threshold": {"severity"}, "warehouse": {"db"},
	"strategy": {"mode", "matrix"}, "run": {"command"}, "environment": {"env"},
	"max_concurrency": {"concurrency"}, "request_rate": {"rate"}, "num_prompts": {"requests"}, "max_tokens": {"output_tokens"}, "base_url": {"url"},
}

// meant returns the known name that an unknown one probably stands for, or "".
func meant(written string, known []string) string {
	nameHere := func(foreign string) string {
		for _, name := range elsewhere[foreign] {
			if slices.Contains(known, name) {
				return name
			}
		}
		return ""
	}
	misspelled := display.Nearest(written, slices.Sorted(maps.Keys(elsewhere)))
	return cmp.Or(nameHere(KeyName(written)), display.Nearest(written, known), nameHere(misspelled))
}

// Hint says which of the known keys to write in place of an unknown one.
func Hint(written string, known []string) string {
	return display.Hint(cmp.Or(meant(written, known), written), known)
}

// keyHint also knows a key that is right but wrongly indented.
func (d *decoder) keyHint(written string, known []string) string {
	places := strings.Join(d.homes[KeyName(written)], " or ")
	switch {
	case places == "":
		return Hint(written, known)
	case meant(written, known) == "":
		return "move it " + places
	}
	return Hint(written, known) + " If not, move it " + places
}

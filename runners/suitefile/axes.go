package suitefile

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"gatehouse/runners"
	"gatehouse/runners/strictyaml"
)

// key is a key of a suite that an axis can set.
type key struct {
	name   string  // with a dot between the levels of a nested one
	axis   string  // what its series call it: the singular of a list
	path   [][]int // of the field at each level
	form   strictyaml.Form
	isList bool
	group  reflect.Type // the inline struct that it is in; nil if none
}

var suiteKeys = sync.OnceValue(func() []key {
	suite := reflect.TypeFor[runners.Suite]()
	keys := keysOf(suite, key{})
	for i, k := range keys {
		if len(k.path[0]) > 1 {
			keys[i].group = suite.Field(k.path[0][0]).Type
		}
	}
	return slices.DeleteFunc(keys, func(k key) bool { return k.name == "builtin" })
})

func keysOf(t reflect.Type, parent key) (keys []key) {
	for _, field := range strictyaml.Fields(t) {
		name := parent.name + field.Key
		k := key{name: name, axis: name, path: append(slices.Clone(parent.path), field.Index), form: field.Form, isList: field.Type.Kind() == reflect.Slice}
		if k.isList && !slices.Contains([]string{"ranks", "hosts", "bits"}, field.Key) { // which are counts
			k.axis = singular(name)
		}
		if field.Type.Kind() == reflect.Struct {
			k.name += "."
			keys = append(keys, keysOf(field.Type, k)...)
		} else if field.Type.Kind() != reflect.Map {
			keys = append(keys, k)
		}
	}
	return keys
}

func singular(plural string) string {
	if strings.HasSuffix(plural, "ches") {
		return strings.TrimSuffix(plural, "es")
	}
	if stem, found := strings.CutSuffix(plural, "ies"); found {
		return stem + "y"
	}
	return strings.TrimSuffix(plural, "s")
}

// ownKeys say how a script or a function is run. Its other axes are its own business.
var ownKeys = []string{"ranks", "warmup", "iterations", "min_iterations", "max_time", "limit_vram_gb"}

func (s Suite) takes(k key) bool {
	switch {
	case k.group == nil:
		return s.Command == "" || k.name != "device"
	case s.Command != "":
		return false
	case s.Script != "" || s.Function != "":
		return slices.Contains(ownKeys, k.name)
	}
	return (s.Builtin == "serving") == (k.group == reflect.TypeFor[runners.Serving]())
}

// keyOf returns the key that a setting's axis names, or nil.
func (s Suite) keyOf(setting Setting) (*key, error) {
	var names []string
	for _, k := range suiteKeys() {
		if setting.Env || !s.takes(k) {
			continue
		}
		if setting.Axis == k.name || setting.Axis == k.axis {
			return &k, nil
		}
		names = append(names, k.axis, k.name)
	}
	// These suites take no parameters, so all of such an axis's cells would measure one thing.
	if s.Builtin != "" && s.Builtin != "serving" && s.Setup == "" && !setting.Env {
		return nil, fmt.Errorf("the suite %s has no such key, and no setup that could use it: %s", s.Builtin, strictyaml.Hint(setting.Axis, slices.Compact(names)))
	}
	return nil, nil
}

// set copies what it passes through, since the suite's other cells share it.
func (k key) set(suite *runners.Suite, text string) error {
	target := reflect.ValueOf(suite).Elem()
	for _, index := range k.path {
		if target = target.FieldByIndex(index); target.Kind() == reflect.Pointer {
			own := reflect.New(target.Type().Elem())
			if !target.IsNil() {
				own.Elem().Set(target.Elem())
			}
			target.Set(own)
			target = own.Elem()
		}
	}
	if k.isList {
		target.Set(reflect.MakeSlice(target.Type(), 1, 1))
		target = target.Index(0)
	}
	return k.form.Set(target, text)
}

// respell gives each axis and switch one spelling.
func (s Suite) respell(lists [][]Setting) [][]Setting {
	respelt := make([][]Setting, len(lists))
	for i, list := range lists {
		for _, setting := range list {
			respelt[i] = append(respelt[i], s.Respell(setting))
		}
	}
	return respelt
}

// Respell returns a setting as the suite's cells have it: batch for batches, on for true.
func (s Suite) Respell(setting Setting) Setting {
	if k, _ := s.keyOf(setting); k != nil {
		setting.Axis = k.axis
	}
	if on, err := strictyaml.IsOn(setting.Value); setting.Axis == "p2p" && err == nil {
		setting.Value = map[bool]string{true: "on", false: "off"}[on]
	}
	return setting
}

var byteSize = regexp.MustCompile(`(?i)^(\d{1,9}) ?([KMG]?)I?B?$`)

// seriesValue spells a collective's size as its series do, in bytes.
func (s Suite) seriesValue(setting Setting) string {
	match := byteSize.FindStringSubmatch(setting.Value)
	if s.Builtin != "collectives" || setting.Axis != "size" || match == nil {
		return setting.Shown()
	}
	number, _ := strconv.Atoi(match[1])
	return strconv.Itoa(number << map[string]int{"K": 10, "M": 20, "G": 30}[strings.ToUpper(match[2])])
}

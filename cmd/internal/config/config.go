// Package config reads gatehouse.yaml and suite files.
//
// A key is a field with a yaml tag, and a line in keys.yaml. The decoder, the JSON Schema, the hints for a
// misspelt key and the axes of a matrix are all drawn from those fields. A value's type reads itself from
// text, so a flag takes the same spellings as its key.
package config

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"gatehouse/internal/display"
	"gatehouse/runners"
	"gatehouse/warehouse/text"
)

const maxFileBytes = 1 << 20

// File is the content of gatehouse.yaml. Every field is optional.
type File struct {
	Settings
	Imports
	Suites map[string]Suite `yaml:"suites"`
}

// Read reads a gatehouse.yaml. Errors name the file and the line.
func Read(name string, r io.Reader) (File, error) {
	var file File
	if err := read(name, r, func([]string) any { return &file }); err != nil {
		return file, err
	}
	return file, file.nameSuites()
}

// ReadSuites reads a file that holds "suites", or the keys of one suite, which
// is then named after the file.
func ReadSuites(name string, r io.Reader) ([]Suite, error) {
	var file File
	var single *Suite
	err := read(name, r, func(keys []string) any {
		if slices.ContainsFunc(keys, func(key string) bool { return strings.EqualFold(key, "suites") }) {
			return &file
		}
		single = &Suite{}
		return single
	})
	if single != nil {
		file.Suites = map[string]Suite{strings.TrimSuffix(filepath.Base(name), filepath.Ext(name)): *single}
	}
	if err == nil {
		err = file.nameSuites()
	}
	return file.SuitesInOrder(), err
}

func read(name string, r io.Reader, target func(topKeys []string) any) error {
	content, err := text.Read(r, maxFileBytes)
	if err == nil {
		err = decode(name, content, target)
	}
	if err != nil {
		return text.InFile(name, err)
	}
	return nil
}

func (f File) nameSuites() error {
	for name, suite := range f.Suites {
		suite.Name = name
		if !suite.isOwn() && slices.Contains(runners.Builtins(), name) {
			suite.Builtin = cmp.Or(suite.Builtin, name)
		}
		suite.inherit(f.Imports)
		f.Suites[name] = suite
	}
	for _, suite := range f.SuitesInOrder() {
		switch {
		case suite.Builtin == "" && !suite.isOwn():
			return suite.Blame(fmt.Errorf(`the suite %q needs a "command", a "script", a "function", or a "builtin" such as %s`, suite.Name, strings.Join(runners.Builtins(), ", ")))
		case suite.Builtin != "" && !slices.Contains(runners.Builtins(), suite.Builtin):
			return suite.Blame(fmt.Errorf("there is no built-in suite %q: %s", suite.Builtin, display.Hint(suite.Builtin, runners.Builtins())))
		}
		if _, err := suite.Cells(); err != nil {
			return err
		}
	}
	return nil
}

// SuitesInOrder lists the suites as the file does.
func (f File) SuitesInOrder() []Suite {
	return slices.SortedFunc(maps.Values(f.Suites), func(a, b Suite) int {
		return cmp.Or(cmp.Compare(a.line, b.line), cmp.Compare(a.Name, b.Name))
	})
}

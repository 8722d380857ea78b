package config

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"gatehouse/warehouse/formats"
	"gatehouse/warehouse/result"
)

// Imports are the keys that say how to read files in no known format.
type Imports struct {
	Entries []Import `yaml:"imports"`
}

// Layouts returns the entries as the importers take them.
func (i Imports) Layouts() (layouts []formats.Layout) {
	for _, entry := range i.Entries {
		layouts = append(layouts, entry.Layout())
	}
	return layouts
}

// Import is one entry under "imports", or what the flags of the same names say.
type Import struct {
	Files     string                    `yaml:"files"`
	Path      formats.PathTemplate      `yaml:"path"`
	Benchmark string                    `yaml:"benchmark"`
	Params    map[string]string         `yaml:"params"`
	Unit      string                    `yaml:"unit"`
	Better    Better                    `yaml:"better"`
	Decimal   Decimal                   `yaml:"decimal"`
	Columns   map[string]formats.Column `yaml:"columns"`
	Pattern   []Expression              `yaml:"pattern"`
	Failure   Expression                `yaml:"failure"`
}

// Check returns the first key that cannot be followed.
func (i Import) Check() error {
	if !doublestar.ValidatePattern(i.Files) {
		return fmt.Errorf(`"files" is not a glob: write it like sweeps/*.csv, not %q`, i.Files)
	}
	for _, pattern := range i.Pattern {
		if pattern.compiled == nil || !slices.ContainsFunc(pattern.compiled.SubexpNames(), func(name string) bool { return name != "" }) {
			return errors.New(`a pattern needs a named group, such as (?P<value>[\d.]+)`)
		}
	}
	if i.Failure.compiled != nil && len(i.Pattern) == 0 {
		return errors.New(`"failure" goes with a "pattern": add one`)
	}
	return nil
}

// Layout returns the entry as the importers take it.
func (i Import) Layout() formats.Layout {
	layout := formats.Layout{Files: i.Files, Path: i.Path, Benchmark: i.Benchmark, Params: i.Params, Unit: i.Unit, Decimal: string(i.Decimal),
		Better: result.Direction(i.Better), Columns: i.Columns, Failure: i.Failure.compiled}
	for _, pattern := range i.Pattern {
		layout.Patterns = append(layout.Patterns, pattern.compiled)
	}
	return layout
}

// Expression is a regular expression in which ^ and $ match at the ends of each line.
type Expression struct{ compiled *regexp.Regexp }

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *Expression) UnmarshalText(text []byte) (err error) {
	if _, err = regexp.Compile(string(text)); err != nil {
		return fmt.Errorf("%w (the syntax is RE2's; put it in single quotes)", err)
	}
	p.compiled, err = regexp.Compile("(?m)" + string(text))
	return err
}

// Decimal is the decimal mark, written "point" or "comma".
type Decimal string

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Decimal) UnmarshalText(text []byte) error {
	if *d = map[string]Decimal{"point": ".", ".": ".", "comma": ",", ",": ","}[word(text)]; *d == "" {
		return fmt.Errorf("%q is not a decimal mark: write point or comma", text)
	}
	return nil
}

// Reading is how a suite's output is read.
type Reading struct {
	Import []Import `yaml:"imports"`
	shared Imports
}

func (r *Reading) inherit(shared Imports) { r.shared = shared }

// options puts the suite's own entries after the file's, and lets them outrank the known formats.
func (r Reading) options() formats.Options {
	layouts := r.shared.Layouts()
	for _, entry := range r.Import {
		entry.Files = cmp.Or(entry.Files, "*")
		layouts = append(layouts, entry.Layout())
	}
	return formats.Options{Layouts: layouts}
}

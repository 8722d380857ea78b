package suitefile

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"gatehouse/runners/strictyaml"
	"gatehouse/warehouse/formats"
	"gatehouse/warehouse/result"
)

// Import is one entry under "imports", or what the flags of the same names say.
type Import struct {
	Files     string                    `yaml:"files" help:"A glob for the end of the path. Default: every file."`
	Path      formats.PathTemplate      `yaml:"path" help:"What the end of the path says of the results, such as {testbed}/{time}/*_{param.model}.json."`
	Benchmark string                    `yaml:"benchmark" help:"The name for results that the file does not name."`
	Params    map[string]string         `yaml:"params" help:"Parameters to add to every result."`
	Unit      string                    `yaml:"unit" help:"The unit of values that have none."`
	Better    Better                    `yaml:"better" help:"The direction of every judged result."`
	Decimal   Decimal                   `yaml:"decimal" help:"The decimal mark: point or comma."`
	Columns   map[string]formats.Column `yaml:"columns" help:"The roles of columns, and of a pattern's groups."`
	Pattern   []Expression              `yaml:"pattern" help:"RE2 expressions whose named groups pick figures out of text."`
	Failure   Expression                `yaml:"failure" help:"An expression for a line that makes the patterns' results failed."`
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

// Layouts returns the entries as the importers take them.
func Layouts(entries []Import) (layouts []formats.Layout) {
	for _, i := range entries {
		layout := formats.Layout{Files: i.Files, Path: i.Path, Benchmark: i.Benchmark, Params: i.Params, Unit: i.Unit, Decimal: string(i.Decimal),
			Better: result.Direction(i.Better), Columns: i.Columns, Failure: i.Failure.compiled}
		for _, pattern := range i.Pattern {
			layout.Patterns = append(layout.Patterns, pattern.compiled)
		}
		layouts = append(layouts, layout)
	}
	return layouts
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
	if *d = map[string]Decimal{"point": ".", ".": ".", "comma": ",", ",": ","}[strictyaml.Word(text)]; *d == "" {
		return fmt.Errorf("%q is not a decimal mark: write point or comma", text)
	}
	return nil
}

// Better is "lower" or "higher".
type Better result.Direction

// UnmarshalText implements encoding.TextUnmarshaler.
func (b *Better) UnmarshalText(text []byte) error {
	if *b = Better(strictyaml.Word(text)); !slices.Contains([]result.Direction{"", result.Lower, result.Higher}, result.Direction(*b)) {
		return fmt.Errorf("better is %q: use lower or higher", *b)
	}
	return nil
}

package formats

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"gatehouse/internal/display"
	"gatehouse/warehouse/formats/internal/table"
	"gatehouse/warehouse/result"
)

// Import says how to read files that do not explain themselves: it is an entry under "imports", or what the flags of
// the same names say. With Files its patterns outrank the known formats, and without it they come after them.
type Import struct {
	Files     string            `yaml:"files" help:"A glob for the end of the path. Default: every file."`
	Path      PathTemplate      `yaml:"path" help:"What the end of the path says of the results, such as {testbed}/{time}/*_{param.model}.json."`
	Benchmark string            `yaml:"benchmark" help:"The name for results that the file does not name."`
	Params    result.Params     `yaml:"params" help:"Parameters to add to every result."`
	Unit      string            `yaml:"unit" help:"The unit of values that have none."`
	Better    Better            `yaml:"better" help:"The direction of every judged result."`
	Decimal   Decimal           `yaml:"decimal" help:"The decimal mark: point or comma."`
	Columns   map[string]Column `yaml:"columns" help:"The roles of columns, and of a pattern's groups."`
	Patterns  []Expression      `yaml:"pattern" help:"RE2 expressions whose named groups pick figures out of text."`
	Failure   Expression        `yaml:"failure" help:"An expression for a line that makes the patterns' results failed."`

	fromPath fromPath // in a merged one
}

// Check returns the first key that cannot be followed.
func (l Import) Check() error {
	if !doublestar.ValidatePattern(l.Files) {
		return fmt.Errorf(`"files" is not a glob: write it like sweeps/*.csv, not %q`, l.Files)
	}
	for _, pattern := range l.Patterns {
		if pattern.Regexp == nil || !slices.ContainsFunc(pattern.Regexp.SubexpNames(), func(name string) bool { return name != "" }) {
			return errors.New(`a pattern needs a named group, such as (?P<value>[\d.]+)`)
		}
	}
	if l.Failure.Regexp != nil && len(l.Patterns) == 0 {
		return errors.New(`"failure" goes with a "pattern": add one`)
	}
	return nil
}

func (l Import) appliesTo(name string) bool {
	if l.Path.pattern != nil && l.Path.Match(name) == nil {
		return false
	}
	if l.Files == "" {
		return true
	}
	path := strings.TrimPrefix(filepath.ToSlash(filepath.Clean(name)), "/")
	matches, _ := doublestar.Match("**/"+strings.TrimPrefix(filepath.ToSlash(filepath.Clean(l.Files)), "/"), path)
	return matches
}

// layoutFor merges the layouts that apply to a file. Its Files is set if one with patterns names files.
func layoutFor(name string, layouts []Import) Import {
	merged := Import{Params: result.Params{}, Columns: map[string]Column{}, fromPath: fromPath{}}
	for _, l := range layouts {
		if !l.appliesTo(name) {
			continue
		}
		fields := fromPath(l.Path.Match(name))
		maps.Copy(merged.fromPath, fields)
		maps.Copy(merged.Params, fields.named(paramPrefix))
		merged.Benchmark, merged.Better = cmp.Or(l.Benchmark, fields["benchmark"], merged.Benchmark), cmp.Or(l.Better, merged.Better)
		merged.Unit, merged.Decimal = cmp.Or(l.Unit, merged.Unit), cmp.Or(l.Decimal, merged.Decimal)
		maps.Copy(merged.Params, l.Params)
		for title, column := range l.Columns {
			merged.Columns[table.ColumnName(title)] = column
		}
		if len(l.Patterns) > 0 {
			merged.Files, merged.Patterns, merged.Failure = l.Files, l.Patterns, l.Failure
		}
	}
	return merged
}

// adjust gives a result the layout's parameters and direction. Every reader's results pass through it,
// so it also refuses a garbled unit, which would start another series.
func (l Import) adjust(res *result.Result) error {
	if word := cmp.Or(result.GarbledUnit(res.Unit), result.GarbledUnit(res.Metric)); word != "" {
		return fmt.Errorf(`%s has the unit %q, which looks like "µs" after a wrong encoding: write "us"`, res.Benchmark, word)
	}
	if l.Better != "" && res.Restates == "" {
		res.Better = result.Direction(l.Better)
	}
	if len(l.Params) == 0 || res.Metric == result.SuiteMetric {
		return nil
	}
	res.Params = maps.Clone(res.Params)
	for name, value := range l.Params {
		value = result.ParamValue(value)
		if own, ok := res.Params[name]; ok && result.ParamValue(own) != value {
			return fmt.Errorf("%s has the parameter %q already: give the added one another name", res.Series, name)
		}
		res.Params = withParam(res.Params, name, value)
	}
	return nil
}

// Column is what a column holds.
type Column struct {
	role   string // one of plainColumns, or of the roles below
	unit   string
	better result.Direction
}

const (
	roleParam   = "param"
	roleIgnore  = "ignore"
	roleMeasure = "measure"
)

// UnmarshalText reads a role: "param", "ignore", a column of the plain table such as "commit",
// or a measurement's unit and direction, such as "ms", "higher" or "tokens/s higher".
func (c *Column) UnmarshalText(written []byte) error {
	roles := slices.Concat([]string{roleParam, roleIgnore, "lower", "higher"}, plainColumns)
	*c = Column{}
	for word := range strings.FieldsFuncSeq(string(written), func(r rune) bool { return strings.ContainsRune(" :,", r) }) {
		switch lower := strings.Replace(strings.ToLower(word), "parameter", roleParam, 1); {
		case lower == "lower" || lower == "higher":
			c.better = result.Direction(lower)
		case c.role == "" && slices.Contains(roles, lower):
			c.role = lower
		default:
			c.unit = strings.TrimSpace(c.unit + " " + word)
		}
	}
	byUnit := result.Result{Unit: c.unit}
	byUnit.Normalize()
	measured := c.unit != "" || c.better != ""
	switch {
	case c.role == "" && (c.better != "" || byUnit.Better != ""), c.role == "metric" && measured:
		c.role = roleMeasure
	case c.role == "", measured && c.role != "value":
		hint := `write param, ignore, benchmark, or a measurement's unit and direction, such as "ms" or "tokens/s higher"`
		if nearest := display.Nearest(c.unit, roles); nearest != "" {
			hint = fmt.Sprintf("did you mean %q?", nearest)
		}
		return fmt.Errorf("%q is not a role: %s", written, hint)
	}
	return nil
}

// Expression is a regular expression in which ^ and $ match at the ends of each line.
type Expression struct{ Regexp *regexp.Regexp }

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *Expression) UnmarshalText(text []byte) (err error) {
	if _, err = regexp.Compile(string(text)); err != nil {
		return fmt.Errorf("%w (the syntax is RE2's; put it in single quotes)", err)
	}
	p.Regexp, err = regexp.Compile("(?m)" + string(text))
	return err
}

// Decimal is the decimal mark, written "point" or "comma".
type Decimal string

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Decimal) UnmarshalText(text []byte) error {
	if *d = map[string]Decimal{"point": ".", ".": ".", "comma": ",", ",": ","}[strings.ToLower(strings.TrimSpace(string(text)))]; *d == "" {
		return fmt.Errorf("%q is not a decimal mark: write point or comma", text)
	}
	return nil
}

// Better is "lower" or "higher".
type Better result.Direction

// UnmarshalText implements encoding.TextUnmarshaler.
func (b *Better) UnmarshalText(text []byte) error {
	if *b = Better(strings.ToLower(strings.TrimSpace(string(text)))); !slices.Contains([]result.Direction{"", result.Lower, result.Higher}, result.Direction(*b)) {
		return fmt.Errorf("better is %q: use lower or higher", *b)
	}
	return nil
}

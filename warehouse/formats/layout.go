package formats

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"gatehouse/internal/display"
	"gatehouse/warehouse/result"
)

// Layout says how to read files that do not explain themselves. Every field is optional.
type Layout struct {
	// Files is a glob for the end of the paths that it is for. Empty: any file.
	Files string
	// Path says what their paths tell. If it is set, the layout is only for paths that match it.
	Path PathTemplate
	// Benchmark is Options.Benchmark for these files.
	Benchmark string
	// Params are added to every result.
	Params result.Params
	// Better outranks the direction of every judged result.
	Better result.Direction
	// Unit is that of values whose table or pattern gives none.
	Unit string
	// Decimal is "." or ",", for a table whose numbers leave it open.
	Decimal string
	// Columns says what a table's columns, or a pattern's groups, hold. Capitals don't matter.
	Columns map[string]Column
	// Patterns make a table of a log: a match is a row, and a named group a column.
	// With Files they outrank the known formats, and without it they come after them.
	Patterns []*regexp.Regexp
	// Failure matches a line that shows that the patterns' log is of a failed run.
	Failure *regexp.Regexp

	fromPath fromPath // in a merged layout
}

func (l Layout) appliesTo(name string) bool {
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
func layoutFor(name string, layouts []Layout) Layout {
	merged := Layout{Params: result.Params{}, Columns: map[string]Column{}, fromPath: fromPath{}}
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
			merged.Columns[strings.ToLower(strings.TrimSpace(title))] = column
		}
		if len(l.Patterns) > 0 {
			merged.Files, merged.Patterns, merged.Failure = l.Files, l.Patterns, l.Failure
		}
	}
	return merged
}

// adjust gives a result the layout's parameters and direction.
func (l Layout) adjust(res *result.Result) error {
	if l.Better != "" && res.Restates == "" {
		res.Better = l.Better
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

package grid

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"gatehouse/internal/display"
	"gatehouse/runners/suitefile"
	"gatehouse/warehouse/result"
)

// Filter picks cells by their values. The empty one picks all.
type Filter []condition

type condition struct {
	axis     string
	patterns []string
	negated  bool
}

// ParseFilter reads terms such as "batch=8,16", "mode!=ddp" and "batch=8 p2p=off".
// A cell needs one of the values given for each axis.
func ParseFilter(terms []string) (f Filter, err error) {
	for _, term := range terms {
		last := -1
		for _, piece := range splitTerm(term) {
			axis, value, names := strings.Cut(piece, "=")
			if names {
				axis, negated := strings.CutSuffix(strings.TrimSpace(axis), "!")
				if last = slices.IndexFunc(f, func(c condition) bool { return c.axis == axis && c.negated == negated }); last < 0 {
					f, last = append(f, condition{axis: axis, negated: negated}), len(f)
				}
			} else {
				value = piece
			}
			if value = strings.TrimSpace(value); last < 0 || f[last].axis == "" || value == "" {
				return nil, fmt.Errorf("%q is not a filter: write it like batch=8,16 or mode!=ddp", term)
			}
			f[last].patterns = append(f[last].patterns, value)
		}
	}
	return f, nil
}

// splitTerm divides at commas, and at a space before another NAME=VALUE.
func splitTerm(term string) (pieces []string) {
	for piece := range strings.SplitSeq(term, ",") {
		pieces = append(pieces, "")
		for word := range strings.FieldsSeq(piece) {
			if last := &pieces[len(pieces)-1]; strings.Index(word, "=") > 0 && *last != "" {
				pieces = append(pieces, word)
			} else {
				*last = strings.TrimSpace(*last + " " + word)
			}
		}
	}
	return pieces
}

func (c condition) picks(suite suitefile.Suite, cell suitefile.Cell) bool {
	return c.negated != slices.ContainsFunc(c.patterns, func(pattern string) bool { return has(suite, cell, c.axis, pattern) })
}

// has reports whether the cell's value of an axis fits a pattern, however either is spelt.
func has(suite suitefile.Suite, cell suitefile.Cell, axis, pattern string) bool {
	wanted := suite.Respell(suitefile.Setting{Axis: axis, Value: pattern})
	return slices.ContainsFunc(cell.Settings, func(s suitefile.Setting) bool {
		return s.Axis == wanted.Axis && (matches(wanted.Value, s.Shown()) || result.SameParam(wanted.Value, s.Shown()) || wanted.Value == cell.Params[s.Axis])
	})
}

// matches lets * stand for any text, since values are often paths.
func matches(pattern, value string) bool {
	return result.Selector{Benchmark: pattern}.Matches("", result.Series{Benchmark: value})
}

// Pick returns the cells that pass.
func (f Filter) Pick(suite suitefile.Suite, all []suitefile.Cell) []suitefile.Cell {
	return slices.DeleteFunc(slices.Clone(all), func(cell suitefile.Cell) bool {
		return slices.ContainsFunc(f, func(c condition) bool { return !c.picks(suite, cell) })
	})
}

// Suites returns those in which any cell passes. It is an error if none does, or
// if the filter names an axis or a value that no cell has: a slip would otherwise
// go unseen until the hours of measuring were over.
func (f Filter) Suites(suites []suitefile.Suite) (picked []suitefile.Suite, err error) {
	if len(f) == 0 {
		return suites, nil
	}
	grids := make([]Grid, len(suites))
	for i, suite := range suites {
		grids[i].Suite = suite
		if grids[i].Cells, err = suite.Cells(); err != nil {
			return nil, err
		}
		if len(f.Pick(suite, grids[i].Cells)) > 0 {
			picked = append(picked, suite)
		}
	}
	if !slices.ContainsFunc(suites, suitefile.Suite.IsGrid) {
		return nil, errors.New("--filter picks cells of a matrix, and these suites have none: leave it out")
	}
	for _, c := range f {
		if err := c.check(grids); err != nil {
			return nil, fmt.Errorf("--filter: %w", err)
		}
	}
	if len(picked) == 0 {
		return nil, errors.New("--filter picks no cell: leave it out and pass --dry-run, which lists them")
	}
	return picked, nil
}

func (c condition) check(grids []Grid) error {
	var axes, values []string
	unmet := slices.Clone(c.patterns)
	for _, g := range grids {
		axis := g.Suite.Respell(suitefile.Setting{Axis: c.axis}).Axis
		for _, cell := range g.Cells {
			unmet = slices.DeleteFunc(unmet, func(pattern string) bool { return has(g.Suite, cell, c.axis, pattern) })
			for _, s := range cell.Settings {
				if !slices.Contains(axes, s.Axis) {
					axes = append(axes, s.Axis)
				}
				if s.Axis == axis && !slices.Contains(values, s.Shown()) {
					values = append(values, s.Shown())
				}
			}
		}
	}
	switch {
	case len(values) == 0:
		return fmt.Errorf("there is no axis %q: %s", c.axis, display.Hint(c.axis, axes))
	case len(unmet) > 0:
		return fmt.Errorf("the axis %q has no value %q: use any of %s", c.axis, unmet[0], strings.Join(values, ", "))
	}
	return nil
}

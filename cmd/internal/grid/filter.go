package grid

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"gatehouse/cmd/internal/config"
	"gatehouse/internal/cells"
	"gatehouse/internal/spelling"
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

func (c condition) picks(suite config.Suite, cell config.Cell) bool {
	return c.negated != slices.ContainsFunc(c.patterns, func(pattern string) bool {
		wanted := suite.Respell(config.Setting{Axis: c.axis, Value: pattern})
		return slices.ContainsFunc(cell.Settings, func(s config.Setting) bool {
			matches, _ := path.Match(wanted.Value, s.Shown())
			return s.Axis == wanted.Axis && (matches || cells.Same(wanted.Value, s.Shown()) || wanted.Value == cell.Params[s.Axis])
		})
	})
}

// Pick returns the cells that pass.
func (f Filter) Pick(suite config.Suite, all []config.Cell) []config.Cell {
	return slices.DeleteFunc(slices.Clone(all), func(cell config.Cell) bool {
		return slices.ContainsFunc(f, func(c condition) bool { return !c.picks(suite, cell) })
	})
}

// Suites returns those in which any cell passes. It is an error if none does.
func (f Filter) Suites(suites []config.Suite) (picked []config.Suite, err error) {
	if len(f) == 0 {
		return suites, nil
	}
	values, known := map[string][]string{}, make([]bool, len(f))
	for _, suite := range suites {
		all, err := suite.Cells()
		if err != nil {
			return nil, err
		}
		if len(f.Pick(suite, all)) > 0 {
			picked = append(picked, suite)
		}
		for _, cell := range all {
			for _, s := range cell.Settings {
				if !slices.Contains(values[s.Axis], s.Shown()) {
					values[s.Axis] = append(values[s.Axis], s.Shown())
				}
			}
		}
		for i, c := range f {
			known[i] = known[i] || values[suite.Respell(config.Setting{Axis: c.axis}).Axis] != nil
		}
	}
	axes := slices.Sorted(maps.Keys(values))
	switch unknown := slices.Index(known, false); {
	case len(axes) == 0:
		return nil, errors.New("--filter picks cells of a matrix, and these suites have none: leave it out")
	case unknown >= 0:
		return nil, fmt.Errorf("--filter: there is no axis %q: %s", f[unknown].axis, spelling.Hint(f[unknown].axis, axes))
	case len(picked) == 0:
		for i, axis := range axes {
			axes[i] = axis + "=" + strings.Join(values[axis], ",")
		}
		return nil, fmt.Errorf("--filter picks no cell: the axes are %s", strings.Join(axes, " "))
	}
	return picked, nil
}

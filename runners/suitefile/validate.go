package suitefile

import (
	"fmt"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"gatehouse/internal/display"
	"gatehouse/runners"
	"gatehouse/warehouse/result"
)

// Validate returns the first setting of a cell that is wrong on any machine.
// Blame gives the error the line of the key at fault.
func (s Suite) Validate(cell Cell, dir string) error {
	if err := runners.Validate(cell.Runner, runners.Options{Dir: dir}); err != nil {
		return keyError{err, s.lineAtFault(cell, dir, err)}
	}
	for _, script := range [][2]string{{"setup", cell.Runner.Setup}, {"command", cell.Runner.Command}, {"server.command", cell.Runner.Serving.Server.Command}} {
		if err := s.checkVariables(script[1]); err != nil {
			return keyError{fmt.Errorf("%s: %w", script[0], err), max(s.lines[script[0]], s.Line)}
		}
	}
	return nil
}

// essential are the keys that say what to run. Any error changes without them.
var essential = []string{"command", "script", "function", "server.command", "server.url"}

// lineAtFault finds the key that err is about, since the runners know no lines.
// It is best one without which the error would be another, and that it names.
func (s Suite) lineAtFault(cell Cell, dir string, err error) int {
	_, complaint, _ := strings.Cut(err.Error(), fmt.Sprintf("%q: ", s.Name))
	line, best := s.Line, 0
	for _, k := range suiteKeys() {
		at, without, settings := s.lines[k.name], s, slices.Clone(cell.Settings)
		if i := slices.IndexFunc(settings, func(setting Setting) bool { return setting.Axis == k.axis && slices.Contains(cell.Keys, k.axis) }); i >= 0 {
			at = settings[i].line
			settings = slices.Delete(settings, i, i+1)
		}
		if at == 0 {
			continue
		}
		reflect.ValueOf(&without.Suite).Elem().FieldByIndex(slices.Concat(k.path...)).SetZero()
		other, _ := without.cell(settings)
		score := 0
		if then := runners.Validate(other.Runner, runners.Options{Dir: dir}); !slices.Contains(essential, k.name) && (then == nil || then.Error() != err.Error()) {
			score += 2
		}
		if strings.HasPrefix(complaint, k.name+" ") {
			score += 3
		} else if regexp.MustCompile(`^[^:]*\b` + regexp.QuoteMeta(k.name) + `\b`).MatchString(complaint) {
			score++
		}
		if score > best {
			line, best = at, score
		}
	}
	return line
}

var (
	actionsExpression = regexp.MustCompile(`\$\{\{\s*matrix\.([\w.-]+)\s*\}\}`)
	// One with a default, as in ${MATRIX_AMP:-off}, is meant to be absent at times.
	matrixVariable = regexp.MustCompile(`\$MATRIX_(\w+)|\$\{MATRIX_(\w+)\}`)
)

// checkVariables refuses a reference to an axis that the shell would leave empty,
// with which all cells would measure one thing under different names.
func (s Suite) checkVariables(script string) error {
	if found := actionsExpression.FindStringSubmatch(script); found != nil {
		return fmt.Errorf("%s is known only to GitHub Actions: write $%s", found[0], result.AxisVariable(s.Respell(Setting{Axis: found[1]}).Axis))
	}
	var axes []string
	for _, found := range matrixVariable.FindAllStringSubmatch(script, -1) {
		if axes == nil {
			axes = s.variableNames()
		}
		name := found[1] + found[2]
		variable := "MATRIX_" + name
		_, inherited := os.LookupEnv(variable)
		_, given := s.Env[variable]
		if inherited || given || slices.Contains(axes, name) || strings.Contains(script, variable+"=") {
			continue
		}
		if near := display.Nearest(name, axes); near != "" {
			return fmt.Errorf("no axis sets $%s: did you mean $MATRIX_%s?", variable, near)
		}
	}
	return nil
}

// variableNames lists what follows MATRIX_ in the variables that some cell has.
func (s Suite) variableNames() (names []string) {
	add := func(axis string) { names = append(names, strings.TrimPrefix(result.AxisVariable(axis), "MATRIX_")) }
	for _, values := range s.Matrix.axes {
		add(s.Respell(values[0]).Axis)
	}
	for _, setting := range slices.Concat(s.Matrix.include...) {
		add(s.Respell(setting).Axis)
	}
	for name := range s.Params {
		add(name)
	}
	return names
}

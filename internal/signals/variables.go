package signals

import "strings"

// In a run's Environment, a variable that shapes performance is stored as
// "$NCCL_ALGO". VariablesKey is there if variables were looked at, so that one
// that is missing was unset.
const (
	VariablePrefix = "$"
	VariablesKey   = "variables"
)

// SettingPrefix starts the key of a suite's setting in a run's Environment.
const SettingPrefix = "setting:"

// Variables returns the variables in a run's Environment by their own names,
// and whether the run recorded them at all.
func Variables(environment map[string]string) (variables map[string]string, recorded bool) {
	variables = map[string]string{}
	for key, value := range environment {
		if name, found := strings.CutPrefix(key, VariablePrefix); found {
			variables[name] = value
		}
	}
	_, recorded = environment[VariablesKey]
	return variables, recorded
}

package result

import (
	"maps"
	"slices"
	"strings"
)

// PartialKey is the key in a run's environment that says why it holds only some
// of its suite's results. Nothing is missing from such a run.
const PartialKey = "partial"

// asidePrefix names an axis whose own name the suite uses for another value.
const asidePrefix = "matrix_"

// InCell reports whether a series has all of a cell's values.
func InCell(series Series, cell Params) bool {
	for axis, value := range cell {
		if !has(series, axis, value) {
			return false
		}
	}
	return true
}

func has(series Series, axis, value string) bool {
	for _, name := range []string{asidePrefix + axis, axis} {
		if own, ok := series.Params[name]; ok {
			return SameParam(own, value)
		}
	}
	return slices.Contains(strings.Split(series.Benchmark, "/"), value)
}

// SameParam is true of equal texts, and of two spellings of one number.
func SameParam(a, b string) bool { return ParamValue(a) == ParamValue(b) }

// WithCell returns a series that is InCell the cell, adding what it does not say
// itself. Only the axes in named may be said by a part of the benchmark's name.
func WithCell(series Series, cell Params, named []string) Series {
	params := maps.Clone(series.Params)
	if params == nil && len(cell) > 0 {
		params = Params{}
	}
	for axis, value := range cell {
		value = ParamValue(value)
		_, reported := series.Params[axis]
		switch {
		case has(series, axis, value) && (reported || slices.Contains(named, axis)):
		case reported:
			params[asidePrefix+axis] = value
		default:
			params[axis] = value
		}
	}
	series.Params = params
	return series
}

// AxisVariable names the variable in which a suite's processes see an axis of its grid.
func AxisVariable(axis string) string {
	return "MATRIX_" + strings.ToUpper(strings.NewReplacer("-", "_", ".", "_").Replace(axis))
}

// P2PVariables are those by which a cell's p2p reaches NCCL. Turning it off sets them all.
func P2PVariables(on bool) map[string]string {
	if on {
		return map[string]string{"NCCL_P2P_DISABLE": "0"}
	}
	// NCCL reduces in the NVSwitch, over NVLink, whether or not it may go peer to peer.
	return map[string]string{"NCCL_P2P_DISABLE": "1", "NCCL_NVLS_ENABLE": "0"}
}

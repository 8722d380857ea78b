// Package cells says which cell of a grid a series belongs to.
package cells

import (
	"maps"
	"slices"
	"strings"

	"gatehouse/warehouse/result"
)

// Partial is the key in a run's environment that says why it holds only some
// of its suite's results. Nothing is missing from such a run.
const Partial = "partial"

// asidePrefix names an axis whose own name the suite uses for another value.
const asidePrefix = "matrix_"

// Within reports whether a series has all of a cell's values.
func Within(series result.Series, cell result.Params) bool {
	for axis, value := range cell {
		if !has(series, axis, value) {
			return false
		}
	}
	return true
}

func has(series result.Series, axis, value string) bool {
	for _, name := range []string{asidePrefix + axis, axis} {
		if own, ok := series.Params[name]; ok {
			return Same(own, value)
		}
	}
	return slices.Contains(strings.Split(series.Benchmark, "/"), value)
}

// Same is true of equal texts, and of two spellings of one number.
func Same(a, b string) bool { return result.ParamValue(a) == result.ParamValue(b) }

// Label returns a series that is Within the cell, adding what it does not say
// itself. Only the axes in named may be said by a part of the benchmark's name.
func Label(series result.Series, cell result.Params, named []string) result.Series {
	params := maps.Clone(series.Params)
	if params == nil && len(cell) > 0 {
		params = result.Params{}
	}
	for axis, value := range cell {
		value = result.ParamValue(value)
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

// Variable names the variable in which a suite's processes see an axis of its grid.
func Variable(axis string) string {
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

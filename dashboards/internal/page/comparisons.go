package page

import (
	"gatehouse/gate"
	"gatehouse/gate/render"
	"gatehouse/internal/display"
)

// comparison is a table of results of the same run, with the trade-off that it lists, if any.
type comparison struct {
	render.Table
	Testbed string // empty where there is only one
}

func newComparisons(v *gate.Verdict) (comparisons []comparison) {
	for _, side := range v.SideBySide {
		for _, table := range render.Tables(side.Results) {
			c := comparison{Table: table}
			if len(v.Testbeds) > 1 {
				c.Testbed = display.Clean(side.Testbed)
			}
			comparisons = append(comparisons, c)
		}
	}
	return comparisons
}

package grid

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"gatehouse/cmd/internal/config"
	"gatehouse/internal/cells"
	"gatehouse/warehouse/result"
)

// Label gives a cell's results the suite's own parameters and the cell's.
func Label(run *result.Run, suite config.Suite, cell config.Cell) error {
	for i := range run.Results {
		res := &run.Results[i]
		if len(suite.Params) > 0 && res.Metric != result.SuiteMetric {
			own := res.Params
			res.Params = maps.Clone(suite.Params)
			if maps.Copy(res.Params, own); !res.Params.Includes(suite.Params) {
				return fmt.Errorf("%s sets one of the suite's params (%s) itself: choose another name, such as variant", res.Series, result.Params(suite.Params))
			}
		}
		named := cell.Keys
		if res.Metric == result.SuiteMetric || suite.Builtin == "" {
			named = nil
		}
		res.Series = cells.Label(res.Series, cell.Params, named)
	}
	return nil
}

// Memory holds each series that a job has measured as its engine reports it,
// by cell and stored name. An engine can be asked only for those.
type Memory map[[2]string]result.Series

func (m Memory) note(cell config.Cell, reported, labelled []result.Result) {
	for i, res := range labelled {
		m[[2]string{cell.String(), res.Key()}] = reported[i].Series
	}
}

// asReported returns nil if the whole cell has to be measured.
func (g Grid) asReported(cell config.Cell, wanted []result.Series) (asked []result.Series) {
	for _, series := range wanted {
		reported, known := g.Memory[[2]string{cell.String(), series.Key()}]
		switch {
		case known:
			asked = append(asked, reported)
		case g.Suite.IsGrid():
			return nil
		default:
			bare := series
			bare.Params = maps.Clone(series.Params)
			maps.DeleteFunc(bare.Params, func(name, value string) bool { return result.ParamValue(g.Suite.Params[name]) == value })
			asked = append(asked, series, bare)
		}
	}
	return asked
}

// keep leaves the wanted results, those that restate them, and the cell's own failure.
func keep(results []result.Result, wanted []result.Series) []result.Result {
	keys := map[string]bool{}
	for _, series := range wanted {
		if series.Metric == result.SuiteMetric {
			return results
		}
		keys[series.Key()] = true
	}
	return slices.DeleteFunc(results, func(r result.Result) bool {
		source := r.Series
		source.Metric = cmp.Or(r.Restates, r.Metric)
		return !keys[r.Key()] && !keys[source.Key()] && r.Metric != result.SuiteMetric
	})
}

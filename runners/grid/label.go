package grid

import (
	"errors"
	"fmt"
	"maps"
	"strings"

	"gatehouse/runners"
	"gatehouse/runners/suitefile"
	"gatehouse/warehouse/result"
)

// Label gives a cell's results the suite's own parameters and the cell's.
func Label(run *result.Run, suite suitefile.Suite, cell suitefile.Cell) error {
	for i := range run.Results {
		res := &run.Results[i]
		if len(suite.Params) > 0 && res.Metric != result.SuiteMetric {
			own := res.Params
			res.Params = maps.Clone(suite.Params)
			maps.Copy(res.Params, own)
			if !res.Params.Includes(suite.Params) {
				return fmt.Errorf("%s sets one of the suite's params (%s) itself: choose another name, such as variant", res.Series, result.Params(suite.Params))
			}
		}
		named := cell.Keys
		if res.Metric == result.SuiteMetric || suite.Builtin == "" {
			named = nil
		}
		res.Series = result.WithCell(res.Series, cell.Params, named)
	}
	return nil
}

// Failure is the result that stands for a cell that gave no run.
func Failure(suite suitefile.Suite, cell suitefile.Cell, err error) result.Result {
	failure := result.Result{Series: result.Series{Benchmark: suite.Name, Params: cell.Params, Metric: result.SuiteMetric},
		Outcome: result.Failed, Message: reason(suite, err)}
	if errors.Is(err, runners.ErrNoEngine) {
		failure.Outcome = result.Skipped
	}
	failure.Normalize()
	return failure
}

func reason(suite suitefile.Suite, err error) string {
	message := strings.TrimPrefix(err.Error(), fmt.Sprintf("suite %q: ", suite.Name))
	return strings.TrimPrefix(message, runners.ErrNoEngine.Error()+": ")
}

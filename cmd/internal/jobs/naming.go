package jobs

import (
	"fmt"
	"maps"

	"gatehouse/warehouse/result"
)

// addParams gives every result its suite's own parameters.
func addParams(run *result.Run, params result.Params) error {
	for i := range run.Results {
		res := &run.Results[i]
		if len(params) == 0 || res.Metric == result.SuiteMetric {
			continue
		}
		own := res.Params
		res.Params = maps.Clone(params)
		if maps.Copy(res.Params, own); !res.Params.Includes(params) {
			return fmt.Errorf("%s sets one of the suite's params (%s) itself: choose another name, such as variant", res.Series, params)
		}
	}
	return nil
}

// withoutParams adds each series as its suite's command reports it.
func withoutParams(series []result.Series, params result.Params) []result.Series {
	if len(params) == 0 {
		return series
	}
	var both []result.Series
	for _, s := range series {
		bare := s
		bare.Params = maps.Clone(s.Params)
		maps.DeleteFunc(bare.Params, func(name, value string) bool { return params[name] == value })
		both = append(both, s, bare)
	}
	return both
}

// claim refuses a series that another suite reports too: the two would pass
// for attempts at one thing, and hide each other's changes.
func (b *bench) claim(run result.Run) error {
	for _, res := range run.Results {
		if owner, taken := b.owners[res.Key()]; taken && owner != run.Suite {
			return fmt.Errorf("the suites %q and %q both report %s: tell them apart, for instance with \"params: {variant: %[2]s}\" in this one", owner, run.Suite, res.Series)
		}
		b.owners[res.Key()] = run.Suite
	}
	return nil
}

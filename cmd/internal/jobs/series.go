package jobs

import (
	"maps"
	"slices"

	"gatehouse/baselines"
	"gatehouse/gate"
	"gatehouse/internal/display"
	"gatehouse/warehouse/result"
)

// seriesBySuite lists the series to measure, by suite. If it is nil, all are.
type seriesBySuite map[string][]result.Series

func (w seriesBySuite) skips(suite string) bool { return w != nil && len(w[suite]) == 0 }

func seriesWhere(v *gate.Verdict, in gate.Input, pick func(gate.Finding) bool) seriesBySuite {
	w := seriesBySuite{}
	for _, f := range v.Series {
		if pick(f) {
			w.add(f, in)
		}
	}
	return w
}

// add asks for a finding's series under every name that older code may have for it.
func (w seriesBySuite) add(f gate.Finding, in gate.Input) {
	w[f.Suite] = append(w[f.Suite], f.Series)
	if f.Replaces != nil {
		w[f.Suite] = append(w[f.Suite], *f.Replaces)
	}
	for _, b := range in.Baselines {
		if b.Testbed == f.Testbed {
			w[f.Suite] = append(w[f.Suite], baselines.FormerSeries(f.Testbed, f.Series, b.Decisions)...)
		}
	}
}

func (w seriesBySuite) addWhole(suite string) {
	if whole := (result.Series{Benchmark: suite, Metric: result.SuiteMetric}); w[suite][0].Key() != whole.Key() {
		w[suite] = slices.Insert(w[suite], 0, whole)
	}
}

// String counts the series.
func (w seriesBySuite) String() string {
	count := 0
	for _, all := range w {
		for _, series := range all {
			if series.Metric != result.SuiteMetric {
				count++
			}
		}
	}
	return display.Number(count) + " series"
}

func (w seriesBySuite) hasWhole() bool {
	return w == nil || slices.ContainsFunc(slices.Collect(maps.Values(w)), func(all []result.Series) bool { return all[0].Metric == result.SuiteMetric })
}

package jobs

import (
	"gatehouse/gate"
	"gatehouse/warehouse/result"
)

// seriesBySuite lists the series to measure, by suite. If it is nil, all are.
type seriesBySuite map[string][]result.Series

func seriesWhere(v *gate.Verdict, pick func(gate.Finding) bool) seriesBySuite {
	w := seriesBySuite{}
	for _, f := range v.Series {
		if pick(f) {
			w[f.Suite] = append(w[f.Suite], f.Series)
			for _, name := range f.FormerNames {
				w[f.Suite] = append(w[f.Suite], result.Series{Benchmark: name, Params: f.Params, Metric: f.Metric})
			}
		}
	}
	return w
}

func (w seriesBySuite) count() (n int) {
	for _, series := range w {
		n += len(series)
	}
	return n
}

func (w seriesBySuite) skips(suite string) bool { return w != nil && len(w[suite]) == 0 }

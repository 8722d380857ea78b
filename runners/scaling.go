package runners

import "gatehouse/warehouse/result"

// scaling returns what the sweeps of the models suite say, as results that are stored and never judged.
func scaling(results []result.Result) (derived []result.Result) {
	for _, s := range result.SweepsOf(result.CasesOf(results, result.ModelsPrefix)) {
		first, last := s.Ends()
		add := func(metric string, value float64) {
			derived = append(derived, result.Result{Series: result.Series{Benchmark: s.Benchmark, Params: s.Params, Metric: metric},
				Restates: first.TimeMetric(), Outcome: result.OK, Value: &value})
		}
		if s.HasSlope() {
			add("time_exponent_"+s.Axis, s.Exponent(first.TimeMetric()))
			add("memory_exponent_"+s.Axis, s.Exponent("peak_memory"))
		}
		if s.Axis == "batch" {
			add("best_batch", s.Best().Place(s.Axis))
			add("largest_batch", last.Place(s.Axis))
		}
	}
	return derived
}

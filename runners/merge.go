package runners

import (
	"fmt"
	"maps"
	"slices"

	"gatehouse/warehouse/result"
)

// merge makes one run of all that a command reported. A series that it reported
// more than once has all of those samples, or else the first failure.
func merge(runs []result.Run) (result.Run, error) {
	merged := result.Run{Environment: map[string]string{}}
	places := map[string]int{}
	for _, run := range runs {
		maps.Copy(merged.Environment, run.Environment)
		merged.Telemetry = append(merged.Telemetry, run.Telemetry...)
		for _, next := range run.Results {
			next.Normalize()
			place, seen := places[next.Key()]
			if !seen {
				places[next.Key()] = len(merged.Results)
				merged.Results = append(merged.Results, next)
				continue
			}
			switch first := &merged.Results[place]; {
			case first.Outcome != result.OK:
			case next.Outcome != result.OK:
				*first = next
			case first.Unit != next.Unit:
				return result.Run{}, fmt.Errorf("%s is reported in both %q and %q: give the two different metrics", next.Series, first.Unit, next.Unit)
			default:
				first.Samples = slices.Concat(samplesOf(*first), samplesOf(next))
				first.Warmup = slices.Concat(first.Warmup, next.Warmup)
				first.Value = nil
			}
		}
	}
	return merged, nil
}

func samplesOf(r result.Result) []float64 {
	if len(r.Samples) == 0 && r.Value != nil {
		return []float64{*r.Value}
	}
	return r.Samples
}

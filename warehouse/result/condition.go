package result

import (
	"cmp"
	"slices"
)

// Condition sums up the readings of one signal from one source.
type Condition struct {
	Source string  `json:"source"`
	Signal string  `json:"signal"`
	Mean   float64 `json:"mean"`
	Min    float64 `json:"min"`
	Max    float64 `json:"max"`
}

// Summarize makes a run's Conditions from its Telemetry: one for each source and
// signal, sorted by them. A warehouse does it for a run that has none.
func Summarize(readings []Reading) []Condition {
	values := map[[2]string][]float64{}
	for _, r := range readings {
		key := [2]string{r.Source, r.Signal}
		values[key] = append(values[key], r.Value)
	}
	var conditions []Condition
	for key, list := range values {
		sum := 0.0
		for _, value := range list {
			sum += value
		}
		conditions = append(conditions, Condition{key[0], key[1], sum / float64(len(list)), slices.Min(list), slices.Max(list)})
	}
	slices.SortFunc(conditions, func(a, b Condition) int {
		return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.Signal, b.Signal))
	})
	return conditions
}

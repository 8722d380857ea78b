package stats

import "testing"

func TestAStepsEdgeIsTheRunThatMadeMostOfIt(t *testing.T) {
	for name, c := range map[string]struct {
		values      []float64
		given, want int
	}{
		"a clean step":              {[]float64{0, 0, 0, 70, 70, 70}, 3, 3},
		"a small rise, then a jump": {[]float64{0, 0, 0, 6, 70, 70}, 3, 4},
		"a small fall, then a drop": {[]float64{0, 0, 0, -6, -70, -70}, 3, 4},
		"a jump, then a small rise": {[]float64{0, 0, 64, 70, 70, 70}, 3, 2},
		"most of it at once":        {[]float64{0, 0, 0, 50, 70, 70}, 3, 3},
		"all within the noise":      {[]float64{0, 0, 0, 0.5, 2, 2}, 3, 3},
	} {
		if got := Edge(c.values, c.given, 1); got != c.want {
			t.Errorf("%s: it is at %d, want %d", name, got, c.want)
		}
	}
}

package fitting_test

import (
	"slices"
	"testing"
)

func TestPlacedStepsBlameNoSmallChangeBesideAJump(t *testing.T) {
	for name, c := range map[string]struct {
		after []float64 // twelve runs at 0
		steps []int
		runs  int
	}{
		"too few runs since the jump": {[]float64{0.06, 0.7, 0.7}, nil, 13},
		"enough of them":              {[]float64{0.06, 0.7, 0.7, 0.7}, []int{13}, 16},
		"there and back":              {slices.Concat(zigzag(0.7, 8), zigzag(0, 8)), []int{12, 20}, 28},
	} {
		fit := fitOf(slices.Concat(zigzag(0, 12), c.after)...)
		found := slices.Clone(fit.Steps)
		if placed := fit.Placed(); !slices.Equal(placed.Steps, c.steps) || len(placed.Costs) != c.runs || !slices.Equal(fit.Steps, found) {
			t.Errorf("%s: the steps %v became %v in %d runs, want %v in %d", name, found, placed.Steps, len(placed.Costs), c.steps, c.runs)
		}
	}
}

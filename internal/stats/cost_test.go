package stats

import (
	"math"
	"testing"
)

func TestCostsKeepTheMetricsOwnPercentages(t *testing.T) {
	for name, c := range map[string]struct {
		higherIsBetter           bool
		from, to, percent, worse float64
	}{
		"a time that grew":           {false, 400, 500, 25, 25},
		"a bandwidth that fell":      {true, 400, 300, -25, 25},
		"a bandwidth that grew":      {true, 400, 500, 25, -25},
		"a time that fell to zero":   {false, 400, 0, -100, -100},
		"a negative loss that rose":  {false, -400, -300, 25, 25},
		"a reward that went below 0": {true, 10, -5, -150, 150},
	} {
		cost := CostFor(c.higherIsBetter, []float64{c.from}, c.to)
		both := cost.OfAll([]float64{c.from, c.to})
		percent, _ := cost.Percent(both[0], both[1])
		worse, ok := cost.Worse(both[0], both[1])
		if !ok || !near(percent, c.percent) || !near(worse, c.worse) || !near(cost.Gap(both[0], c.worse), both[1]-both[0]) {
			t.Errorf("%s: %g%%, which is %g%% worse", name, percent, worse)
		}
		if cost.Value(both[0]) != c.from || cost.Value(both[1]) != c.to {
			t.Errorf("%s: the values came back as %v and %v", name, cost.Value(both[0]), cost.Value(both[1]))
		}
	}
}

func TestAChangeFromZeroHasNoPercentage(t *testing.T) {
	cost := CostFor(false, []float64{0, 0}, 3)
	if _, ok := cost.Percent(cost.Of(0), cost.Of(3)); ok || cost.Of(3) < 1 {
		t.Errorf("3 costs %g, and has a percentage: %t", cost.Of(3), ok)
	}
}

func TestABandwidthCannotFallByMoreThanAllOfIt(t *testing.T) {
	gap := CostFor(true, []float64{400}).Gap(0, 150)
	if chance := (Estimate{Error: 1, Freedom: 5}).Chance(gap); !math.IsInf(gap, 1) || chance != 0 {
		t.Errorf("the gap is %g, and noise crosses it with the chance %g", gap, chance)
	}
}

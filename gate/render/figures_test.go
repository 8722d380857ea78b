package render_test

import (
	"math"
	"testing"

	"gatehouse/gate"
	"gatehouse/gate/render"
	"gatehouse/internal/display"
)

func TestFiguresShareAPrefixWhereTheyCan(t *testing.T) {
	for want, pair := range map[string][2]*float64{
		"412 → 468 ms":    {new(0.412), new(0.468)},
		"412 µs → 468 ms": {new(412e-6), new(0.468)},
		"412 ms → none":   {new(0.412), new(math.NaN())},
		"468 ms":          {nil, new(0.468)},
		"":                {new(math.Inf(1)), nil},
	} {
		if got := display.Figures(pair[0], pair[1], "s", display.Clean); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestNoiseDoesNotLookLikeACliff(t *testing.T) {
	for want, values := range map[string][]float64{
		"▄▄▅": {100, 100, 100.1},
		"▁▁█": {100, 100, 130},
		"▅▅▅": {0, 0, 0},
		"":    {100, math.NaN(), 100},
	} {
		f := gate.Finding{Threshold: 5, History: gate.History{Values: values[:2]}, Value: &values[2]}
		if got := render.Sparkline(&f); got != want {
			t.Errorf("%v is drawn as %q, want %q", values, got, want)
		}
	}
}

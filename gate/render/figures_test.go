package render_test

import (
	"math"
	"testing"

	"gatehouse/gate"
	"gatehouse/gate/render"
	"gatehouse/internal/display"
)

func TestNoiseDoesNotLookLikeACliff(t *testing.T) {
	for want, values := range map[string][]float64{
		"▄▄▅": {100, 100, 100.1},
		"▁▁█": {100, 100, 130},
		"▅▅▅": {0, 0, 0},
		"":    {100, math.NaN(), 100},
	} {
		f := gate.Finding{Threshold: 5, History: gate.History{Values: values[:2]}, Value: &values[2]}
		if got := display.Sparkline(render.Trend(&f, 9)); got != want {
			t.Errorf("%v is drawn as %q, want %q", values, got, want)
		}
	}
}

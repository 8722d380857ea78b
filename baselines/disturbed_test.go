package baselines_test

import (
	"math"
	"slices"
	"testing"

	"gatehouse/baselines"
	"gatehouse/warehouse/result"
	"gatehouse/warehouse/result/signals"
)

// history has a run for each letter: . is calm, m is marked by its tool, h was hot,
// H was hot and marked, and P was too, from drawing more power.
func history(letters, unit string) result.History {
	runs := make([]result.Run, len(letters))
	for i, letter := range letters {
		res := result.Result{Series: step, Unit: unit, Better: result.Lower, Outcome: result.OK, Value: new(float64(1 + i))}
		if letter == 'm' || letter == 'H' || letter == 'P' {
			res.Disturbed = "It was throttled."
		}
		runs[i].Results = []result.Result{res}
		runs[i].Telemetry = []result.Reading{
			{Source: "gpu0", Signal: signals.ThermalThrottle, Value: map[rune]float64{'h': 0.8, 'H': 0.8, 'P': 0.8}[letter]},
			{Source: "gpu0", Signal: signals.Power, Value: 500 + map[rune]float64{'P': 150}[letter]},
		}
	}
	return result.HistoryOf(runs)
}

func TestWhichDisturbedRunsAreLeftOut(t *testing.T) {
	for name, c := range map[string]struct {
		letters, unit string
		leftOut       []float64 // by their places
		always        bool
	}{
		"calm":                           {"..........", "s", nil, false},
		"on the tool's word":             {"...m.....m", "s", []float64{3, 9}, false},
		"by its conditions alone":        {".....h....", "s", []float64{5}, false},
		"a size, which heat cannot move": {".....h....", "B", nil, false},
		"heat from main's own work":      {"......PPPP", "s", nil, false},
		"three quarters":                 {"..HHHHHH", "s", []float64{2, 3, 4, 5, 6, 7}, false},
		"more, which is then the rule":   {".HHHHHHH", "s", nil, true},
	} {
		s, want := baselines.New("rig", history(c.letters, c.unit), nil).Series[0], []float64{}
		for i := range c.letters {
			if !slices.Contains(c.leftOut, float64(i)) {
				want = append(want, float64(1+i))
			}
		}
		if !slices.Equal(s.Values, want) || s.LeftOut != len(c.leftOut) || s.AlwaysDisturbed != c.always {
			t.Errorf("%s: it keeps %v, left out %d, and is always disturbed: %t", name, s.Values, s.LeftOut, s.AlwaysDisturbed)
		}
	}
}

func TestASlowdownThatOnlyDisturbedRunsSawIsKnown(t *testing.T) {
	for name, c := range map[string]struct {
		disturbed []float64 // after ten calm runs of 100
		thenCalm  bool
		percent   float64
		runs      int
	}{
		"none":                    {},
		"slower":                  {disturbed: []float64{120, 130, 170}, percent: 30, runs: 3},
		"within the threshold":    {disturbed: []float64{103}},
		"faster":                  {disturbed: []float64{70}},
		"a calm run has followed": {disturbed: []float64{130}, thenCalm: true},
	} {
		var runs []result.Run
		add := func(value float64, disturbed string) {
			runs = append(runs, result.Run{Results: []result.Result{{Series: step, Unit: "s", Better: result.Lower, Outcome: result.OK, Value: &value, Disturbed: disturbed}}})
		}
		for range 10 {
			add(100, "")
		}
		for _, value := range c.disturbed {
			add(value, "It was throttled.")
		}
		if c.thenCalm {
			add(100, "")
		}
		account := baselines.NewAccount([]*baselines.Baseline{baselines.New("rig", result.HistoryOf(runs), nil)}, baselines.AccountQuery{})
		if percent, count := account.Standings[0].SlowWhileDisturbed(); math.Abs(percent-c.percent) > 1e-6 || count != c.runs {
			t.Errorf("%s: got %g%% in %d runs", name, percent, count)
		}
	}
}

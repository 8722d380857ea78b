package gate_test

import (
	"testing"

	"gatehouse/gate"
	"gatehouse/warehouse/result"
)

func TestWhatHistoryDoesNotClearIsInDoubt(t *testing.T) {
	calm, noisy := runsOf(steady(100, 12)...), runsOf(290, 150, 110, 180, 180, 130)
	failOn := func(tier gate.Severity) []gate.Rule { return []gate.Rule{{FailOn: tier}} }
	for name, c := range map[string]struct {
		history, runs []result.Run
		rules         []gate.Rule
		decisions     []result.Decision
		behind        int
		queued        bool
		doubt, whole  bool
	}{
		"steady and unchanged":          {history: calm, runs: runsOf(100)},
		"slower":                        {history: calm, runs: runsOf(120), doubt: true},
		"faster":                        {history: calm, runs: runsOf(80), doubt: true},
		"near the threshold":            {history: calm, runs: runsOf(104.5), doubt: true},
		"a noisy history":               {history: noisy, runs: runsOf(115), doubt: true},
		"a short history":               {history: runsOf(100, 100), runs: runsOf(100), doubt: true},
		"no history":                    {runs: runsOf(100), doubt: true, whole: true},
		"a new benchmark":               {history: calm, runs: []result.Run{runOf(timing("other", 1), timing("step", 100))}, doubt: true},
		"a benchmark gone":              {history: gridOf([]float64{1, 2}), runs: gridOf([]float64{1}), doubt: true, whole: true},
		"a failure":                     {history: calm, runs: []result.Run{runOf(failure("step", result.Failed))}},
		"far under the tier that fails": {history: calm, runs: runsOf(110), rules: failOn(gate.High)},
		"close to the tier that fails":  {history: calm, runs: runsOf(119.5), rules: failOn(gate.High), doubt: true},
		"never red":                     {history: noisy, runs: runsOf(900), rules: failOn(gate.Never)},
		"muted":                         {history: noisy, runs: runsOf(115), decisions: []result.Decision{{Kind: result.Mute, Until: newYear}}},
		"an unmeasured base":            {history: calm, runs: runsOf(100), behind: 1},
		"queued on an unmeasured base":  {history: calm, runs: runsOf(100), behind: 1, queued: true, doubt: true},
	} {
		in := gate.Input{Runs: c.runs, Baselines: baselineOf(c.history, c.decisions...), Policy: gate.Policy{Rules: c.rules, MaxAttempts: 3, RanSuites: true}}
		in.Baselines[0].Behind = c.behind
		v, err := gate.Judge(in)
		if err != nil {
			t.Fatal(name, err)
		}
		if f := v.Series[0]; gate.InDoubt(f, in, c.queued) != c.doubt || gate.NeedsWholeSuite(f, in) != c.whole {
			t.Errorf("%s: it is %s, and want in doubt %t and whole %t", name, f.Status, c.doubt, c.whole)
		}
	}
}

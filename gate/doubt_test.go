package gate_test

import (
	"testing"

	"gatehouse/baselines"
	"gatehouse/gate"
	"gatehouse/warehouse/result"
)

func TestWhatTheBaseCommitCouldSettle(t *testing.T) {
	// unstable has a level of 100, and an interval that starts at low percent.
	unstable := func(low float64, values ...float64) gate.Finding {
		return gate.Finding{Status: gate.Unstable, Better: result.Lower, Threshold: 5, Baseline: new(100.0), Value: &values[0],
			Values: values, Change: &gate.Change{Low: low, High: low + 20}}
	}
	disturbed, rate, passed, afterSpeedUp := unstable(-9, 100), unstable(-22, 92), unstable(-9, 100), unstable(-9, 100)
	disturbed.Disturbed, rate.Better, passed.Status = "CPU steal was 30%.", result.Higher, gate.Unchanged
	afterSpeedUp.Band, afterSpeedUp.History.Values = &gate.Band{Low: 95, High: 105}, []float64{100, 80}
	added := gate.Finding{Status: gate.New, Testbed: "rig", Suite: "train", Value: new(1.0)}
	empty, behind := baselines.Baseline{Testbed: "rig"}, baselines.Baseline{Behind: 1}

	for name, c := range map[string]struct {
		finding  gate.Finding
		baseline baselines.Baseline
		job      gate.JobFacts
		want     bool
	}{
		"a blocking regression":           {finding: gate.Finding{Status: gate.Regressed, Blocking: true}, want: true},
		"a regression that is only shown": {finding: gate.Finding{Status: gate.Regressed}},
		"new, with no store":              {finding: added, baseline: empty},
		"new, with an empty store":        {added, empty, gate.JobFacts{SharedStore: true}, true},
		"new, and another testbed empty":  {added, baselines.Baseline{Testbed: "other"}, gate.JobFacts{SharedStore: true}, false},
		"new, and never run on main":      {added, empty, gate.JobFacts{NotOnMain: []string{"train"}}, true},
		"disturbed":                       {finding: disturbed, want: true},
		"queued on an unmeasured base":    {passed, behind, gate.JobFacts{MergeQueue: true}, true},
		"queued on a measured base":       {passed, empty, gate.JobFacts{MergeQueue: true}, false},
		"unmeasured base, not queued":     {finding: passed, baseline: behind},
		"always worse, past the noise":    {finding: unstable(1, 107, 108), want: true},
		"a lower rate, past the noise":    {finding: rate, want: true},
		"once not worse":                  {finding: unstable(1, 107, 101)},
		"worse within the noise":          {finding: unstable(-1, 107, 108)},
		"severely worse within the noise": {finding: unstable(-1, 140, 150), want: true},
		"worse than main's last run":      {finding: afterSpeedUp, want: true},
	} {
		in := gate.Input{Baselines: []*baselines.Baseline{&c.baseline}, Policy: gate.Policy{Rules: []gate.Rule{{Tiers: gate.Tiers{High: 20}}}}}
		if got := gate.InDoubt(c.finding, in, c.job); got != c.want {
			t.Errorf("%s: in doubt is %t", name, got)
		}
	}
}

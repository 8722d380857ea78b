package gate_test

import (
	"slices"
	"testing"

	"gatehouse/gate"
	"gatehouse/warehouse/result"
)

func TestAShownMetricIsJudgedOnlyIfARuleNamesItAndItsDirection(t *testing.T) {
	training := func(loss float64) []result.Run {
		shown := timing("step", loss)
		shown.Metric, shown.Unit, shown.Better, shown.Restates = "loss", "", "", "time"
		return []result.Run{runOf(timing("step", 4), shown)}
	}
	for name, c := range map[string]struct {
		rule      gate.Rule
		regressed int
	}{
		"no rule":        {gate.Rule{}, 0},
		"no direction":   {gate.Rule{Selector: result.Selector{Metric: "loss"}, FailOn: gate.Low}, 0},
		"every metric":   {gate.Rule{Selector: result.Selector{Benchmark: "step"}, Better: result.Lower}, 0},
		"another's loss": {gate.Rule{Selector: result.Selector{Benchmark: "other", Metric: "loss"}, Better: result.Lower}, 0},
		"its own":        {gate.Rule{Selector: result.Selector{Benchmark: "step", Metric: "loss"}, Better: result.Lower}, 1},
	} {
		v := judged(t, slices.Repeat(training(2), 8), training(3), gate.Policy{Rules: []gate.Rule{c.rule}})
		regressed := slices.DeleteFunc(slices.Clone(v.Series), func(f gate.Finding) bool { return f.Status != gate.Regressed })
		if len(v.Series) != 1+c.regressed || len(regressed) != c.regressed || note(v, "ungated") != "" {
			t.Errorf("%s: got %+v with the notes %v", name, v.Series, v.Notes)
		}
	}
}

package gate_test

import (
	"slices"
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
		"an unmeasured base":            {history: calm, runs: runsOf(100), behind: 1, doubt: true, whole: true},
		"a suite that main knows by another name":    {history: imported(calm), runs: runsOf(100), doubt: true, whole: true},
		"a suite that main ran earlier than another": {history: append(slices.Clone(calm), result.Run{Suite: "other", Commit: "newer", Testbed: calm[0].Testbed}), runs: runsOf(100), doubt: true, whole: true},
	} {
		in := gate.Input{Runs: c.runs, Baselines: baselineOf(c.history, c.decisions...), Policy: gate.Policy{Rules: c.rules, MaxAttempts: 3, RanSuites: true}}
		in.Baselines[0].Behind = c.behind
		v, err := gate.Judge(in)
		if err != nil {
			t.Fatal(name, err)
		}
		if f := v.Series[0]; gate.InDoubt(f, in) != c.doubt || gate.NeedsWholeSuite(f, in) != c.whole {
			t.Errorf("%s: it is %s, and want in doubt %t and whole %t", name, f.Status, c.doubt, c.whole)
		}
	}
}

func imported(runs []result.Run) []result.Run {
	runs = slices.Clone(runs)
	for i := range runs {
		runs[i].Suite = "imported"
	}
	return runs
}

func TestTheBaseTellsWhatHistoryDoesNotKnow(t *testing.T) {
	base := func(results ...result.Result) result.Run {
		run := runOf(results...)
		run.Role = result.Reference
		return run
	}
	inOps := timing("step", 100)
	inOps.Unit = "ops"
	kept, both := timing("b0", 1), gridOf(slices.Repeat([][]float64{{1, 2}}, 8)...)
	for name, c := range map[string]struct {
		history, runs []result.Run
		behind        int
		want          gate.Outcome
	}{
		"a speed-up on main is undone":           {runsOf(steady(100, 12)...), append(runsOf(100), pairsOf(100, 50, 101, 50, 100, 51)...), 1, gate.Fail},
		"a benchmark that main added is lost":    {gridOf([]float64{1}), []result.Run{runOf(kept), base(kept, timing("b1", 2))}, 1, gate.Fail},
		"an ingested benchmark is lost":          {imported(both), []result.Run{runOf(kept), base(kept, timing("b1", 2))}, 0, gate.Fail},
		"an ingested one was never in the suite": {imported(both), []result.Run{runOf(kept), base(kept)}, 0, gate.Pass},
		"main changed the unit":                  {runsOf(steady(100, 12)...), []result.Run{runOf(inOps), base(inOps)}, 1, gate.Pass},
	} {
		in := gate.Input{Runs: c.runs, Baselines: baselineOf(c.history), Policy: gate.Policy{RanSuites: true}}
		in.Baselines[0].Behind = c.behind
		if v, err := gate.Judge(in); err != nil || v.Outcome != c.want {
			t.Errorf("%s: got %+v, %v", name, v, err)
		}
	}
}

func TestAFileIsOfTheSuiteThatHasItsSeriesOnMain(t *testing.T) {
	history := gridOf(slices.Repeat([][]float64{{1, 2}}, 8)...)
	v := judged(t, history, imported([]result.Run{runOf(timing("b0", 1), timing("b1_all", 6))}), gate.Policy{})
	if f := v.Series[0]; v.Outcome != gate.Fail || f.Replaces == nil || f.Replaces.Benchmark != "b1" {
		t.Errorf("got %s, with %+v", v.Outcome, f)
	}
}

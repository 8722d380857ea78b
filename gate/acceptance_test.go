package gate_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"gatehouse/gate"
	"gatehouse/gate/gatetest"
	"gatehouse/warehouse/result"
)

func TestAcceptanceCoversWhatWasSeen(t *testing.T) {
	slower := func(benchmark string, percent float64) gate.Finding {
		return gatetest.Finding(benchmark, gate.Regressed, percent)
	}
	with := func(f gate.Finding, change func(*gate.Finding)) gate.Finding {
		change(&f)
		return f
	}
	throughput := func(percent float64) gate.Finding {
		return with(slower("serve", percent), func(f *gate.Finding) { f.Better = result.Higher })
	}
	fromZero := func(value float64) gate.Finding {
		return with(slower("leaks", 0), func(f *gate.Finding) { f.Baseline, f.Value, f.Change = new(0.0), &value, nil })
	}
	seen := gatetest.New(slower("train", 20), throughput(-30), fromZero(10), gatetest.Finding("load", gate.Unchanged, 1))
	for name, c := range map[string]struct {
		finding gate.Finding
		inBase  bool
		want    gate.Outcome
	}{
		"the same":             {slower("train", 20), false, gate.Pass},
		"worse by noise":       {slower("train", 24), false, gate.Pass},
		"worse":                {slower("train", 27), false, gate.Fail},
		"worse, but noisy":     {with(slower("train", 30), func(f *gate.Finding) { f.Change.Low, f.Change.High = 10, 50 }), false, gate.Fail},
		"another series":       {slower("load", 6), false, gate.Fail},
		"a crash":              {gatetest.Finding("train", gate.Failed, 0), false, gate.Fail},
		"another testbed":      {with(slower("train", 20), func(f *gate.Finding) { f.Testbed = "other" }), false, gate.Pass},
		"the same throughput":  {throughput(-31), false, gate.Pass},
		"lower throughput":     {throughput(-40), false, gate.Fail},
		"the same from zero":   {fromZero(10), false, gate.Pass},
		"further from zero":    {fromZero(12), false, gate.Fail},
		"inherited":            {slower("train", 20), true, gate.Pass},
		"inherited, and again": {with(slower("train", 20), func(f *gate.Finding) { f.Basis = gate.FromPairs }), true, gate.Fail},
	} {
		v := gatetest.New(c.finding)
		v.Accept(gate.Acceptance{By: "maintainer", Slowdowns: seen.Slowdowns(), InBase: c.inBase})
		if v.Outcome != c.want {
			t.Errorf("%s: got %s, want %s", name, v.Outcome, c.want)
		}
	}
}

func TestHugeAcceptanceStaysSmall(t *testing.T) {
	v := gatetest.Large(10_000, gate.Regressed)
	acceptance := gate.Acceptance{Slowdowns: v.Slowdowns()}
	if encoded, err := json.Marshal(acceptance); err != nil || len(encoded) > 12_000 {
		t.Errorf("it takes %d bytes (%v)", len(encoded), err)
	}
	v.Series[0].Change.Percent = 200
	v.Accept(acceptance)
	for i, f := range v.Series {
		if f.Blocking != (i == 0) {
			t.Fatalf("series %d blocks: %v", i, f.Blocking)
		}
	}
}

func TestApplyPolicyDropsAVerdictsOwnSettings(t *testing.T) {
	lenient := gatetest.Finding("lenient", gate.Unchanged, 25)
	excused := gatetest.Finding("excused", gate.Regressed, 12)
	excused.Blocking, excused.Excuse, excused.Severity = false, gate.Accepted, gate.Low
	v := gatetest.New(lenient, excused, gatetest.Finding("near", gate.Unchanged, 6),
		gatetest.Finding("io", gate.Regressed, 8), gatetest.Finding("odd", "splendid", 0))
	v.Outcome, v.ReportOnly = gate.Pass, true

	v.ApplyPolicy(gate.Policy{Rules: []gate.Rule{{Selector: result.Selector{Benchmark: "io"}, Tiers: gate.Tiers{Low: 15}}}})
	got := fmt.Sprint(v.Outcome, " ", v.Severity, " ", v.ReportOnly)
	for _, f := range v.Series {
		got += fmt.Sprintf(", %s %s%s %v", f.Status, f.Severity, f.Excuse, f.Blocking)
	}
	if want := "fail high false, regressed high true, regressed medium true, unstable  false, unchanged  false, unstable  false"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestApplyPolicyGoesByTheFigureAndItsInterval(t *testing.T) {
	// Each interval is 2.5 points to either side.
	for _, c := range []struct {
		was     gate.Status
		percent float64
		better  result.Direction
		want    gate.Status
	}{
		{gate.Regressed, 10, "", gate.Regressed},
		{gate.Regressed, 9, "", gate.Unstable},
		{gate.Unchanged, 9, "", gate.Unstable},
		{gate.Unchanged, 7, "", gate.Unchanged},
		{gate.Improved, -30, result.Higher, gate.Regressed},
	} {
		v := gatetest.New(gatetest.Finding("step", c.was, c.percent))
		v.ApplyPolicy(gate.Policy{Rules: []gate.Rule{{Tiers: gate.Tiers{Low: 10}, Better: c.better}}})
		if f := v.Series[0]; f.Status != c.want || f.Blocking != (c.want == gate.Regressed) {
			t.Errorf("%s at %g%% became %s", c.was, c.percent, f.Status)
		}
	}
}

func undecided(benchmark string, percent float64) gate.Finding {
	f := gatetest.Finding(benchmark, gate.Unstable, percent)
	f.Undecided, f.Blocking = true, true
	return f
}

func vanished(benchmark string) gate.Finding {
	f := gatetest.Finding(benchmark, gate.Missing, 0)
	f.Blocking = true
	return f
}

func TestApplyPolicyKeepsUndecidedAndVanishedSeriesRed(t *testing.T) {
	for want, f := range map[gate.Outcome]gate.Finding{gate.Undecided: undecided("a", 70), gate.Fail: vanished("a")} {
		f.Blocking, f.Excuse = false, gate.Accepted
		v := gatetest.New(f)
		if v.ApplyPolicy(gate.Policy{}); v.Outcome != want {
			t.Errorf("got %s, want %s", v.Outcome, want)
		}
	}
}

func TestAcceptingKeepsSlowdownsAndLossesApart(t *testing.T) {
	wide := undecided("noisy", 70)
	wide.Change.High = 900
	word := gatetest.New(gatetest.Finding("slow", gate.Regressed, 20), wide, vanished("gone")).SlowdownsWord()
	seen, err := gate.ParseSlowdowns(word)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		finding gate.Finding
		want    gate.Outcome
	}{
		{vanished("gone"), gate.Pass}, {vanished("slow"), gate.Fail}, {gatetest.Finding("gone", gate.Regressed, 6), gate.Fail},
		{gatetest.Finding("gone", gate.Failed, 0), gate.Fail}, {undecided("noisy", 90), gate.Pass}, {undecided("noisy", 300), gate.Undecided},
	} {
		v := gatetest.New(c.finding)
		if v.Accept(gate.Acceptance{Slowdowns: seen}); v.Outcome != c.want {
			t.Errorf("%s %s: got %s, want %s", c.finding.Benchmark, c.finding.Status, v.Outcome, c.want)
		}
	}
	for _, bad := range []string{"", word[1:], word[:12], word[:13] + "NaN"} {
		if _, err := gate.ParseSlowdowns(bad); err == nil {
			t.Errorf("%q was read", bad)
		}
	}
}

func TestOneLineAcceptsThousandsOfSeries(t *testing.T) {
	v := gatetest.Large(2000, gate.Regressed)
	word := v.SlowdownsWord()
	seen, err := gate.ParseSlowdowns(word)
	if v.Accept(gate.Acceptance{Slowdowns: seen}); err != nil || len(word) > 3000 || v.Outcome != gate.Pass {
		t.Errorf("%d characters give %s (%v)", len(word), v.Outcome, err)
	}
}

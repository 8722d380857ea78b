package gate_test

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gatehouse/gate"
	"gatehouse/warehouse/result"
)

func TestBacktestTellsQuietSeriesFromNoisyOnes(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	rows := simulate(r, normal, 80, 8, 0.005, 0.005)
	for i := range rows {
		rows[i] = append(rows[i], 100*math.Exp(0.3*r.NormFloat64()))
		if i >= 30 {
			rows[i][0] *= 1.3 // merged, and so no false red
		}
		if i >= 50 && i < 53 {
			rows[i][1] *= 1.3 // gone again, which a replay cannot tell from noise
		}
	}
	report, err := gate.Backtest(baselineOf(gridOf(rows...))[0], gate.Policy{MaxAttempts: 3}, 100)
	if err != nil {
		t.Fatal(err)
	}
	if report.Changes != 63 || report.FalseReds != 1 || len(report.Noisy) != 2 || report.Noisy[0].Benchmark != "b1" || report.Noisy[1].Benchmark != "b8" {
		t.Errorf("got %+v", report)
	}
	for _, caught := range report.Caught {
		if caught.Share < 0.75 || caught.Share > 0.95 {
			t.Errorf("caught %+v, want about the 8 quiet series in 9", caught)
		}
	}
	if _, err := gate.Backtest(baselineOf(gridOf(rows[:9]...))[0], gate.Policy{}, 100); err == nil {
		t.Error("nine commits were enough")
	}
}

func TestBacktestSlowsARateByTheSameWork(t *testing.T) {
	// Work that takes 10% longer lowers a rate by 9.1%, and 25% longer by 20%.
	policy := gate.Policy{Rules: []gate.Rule{{Better: result.Higher, Tiers: gate.Tiers{Low: 9.5}}}}
	report, err := gate.Backtest(baselineOf(runsOf(constant(100, 20)...))[0], policy, 100)
	if err != nil || report.Changes != 5 || report.FalseRedShare != 0 || report.Caught[0].Share != 0 || report.Caught[1].Share != 1 {
		t.Errorf("got %+v, %v", report, err)
	}
}

func TestBacktestSaysWhenNothingIsGated(t *testing.T) {
	runs := runsOf(constant(100, 20)...)
	for i := range runs {
		runs[i].Results[0].Better = ""
	}
	if _, err := gate.Backtest(baselineOf(runs)[0], gate.Policy{}, 100); err == nil || !strings.Contains(err.Error(), "no gated series") {
		t.Errorf("got %v", err)
	}
}

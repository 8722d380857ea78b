package gate_test

import (
	"slices"
	"testing"

	"gatehouse/gate"
	"gatehouse/warehouse/result"
)

func sampled(samples ...float64) result.Run {
	res := timing("step", samples[len(samples)/2])
	res.Samples = samples
	return runOf(res)
}

func TestSamplesStandBesideMains(t *testing.T) {
	many := make([]float64, 201)
	for i := range many {
		many[i] = float64(300 - i)
	}
	v := judged(t, runsOf(steady(100, 10)...), []result.Run{sampled(many...)}, gate.Policy{})
	err := v.AddSamples(func(ids []string) (runs []result.Run, err error) {
		for _, id := range ids {
			run := sampled(101, 99)
			run.ID = id
			runs = append(runs, run)
		}
		if !slices.Equal(ids, []string{"r7", "r8", "r9"}) {
			t.Errorf("the runs %q were read", ids)
		}
		return runs, nil
	})
	got := finding(t, v, "step").Samples
	if q := got.Run.Quantiles; err != nil || got.Run.Count != 201 || len(q) != 21 || q[0] != 100 || q[1] != 110 || q[20] != 300 || many[0] != 300 {
		t.Errorf("this run has %+v (%v)", got.Run, err)
	}
	if !slices.Equal(got.Baseline.Quantiles, []float64{99, 99, 99, 101, 101, 101}) {
		t.Errorf("the baseline has %+v", got.Baseline)
	}
}

func TestSuspectsAreCountedOnceMeasuredAgain(t *testing.T) {
	beside := func(base float64) (runs []result.Run) {
		for attempt := 1; attempt <= 6; attempt++ {
			change, reference := sampled(130, 130), sampled(base, base)
			change.Attempt, reference.Attempt, reference.Role = attempt, attempt, result.Reference
			runs = append(runs, change, reference)
		}
		return append(runsOf(130), runs...)
	}
	for name, c := range map[string]struct {
		attempts          []result.Run
		suspects, cleared int
	}{
		"measured once":           {runsOf(130), 0, 0},
		"a control":               {runsOf(100, 101), 0, 0},
		"a fluke":                 {runsOf(130, 100), 1, 1},
		"confirmed":               {runsOf(130, 131, 129), 1, 0},
		"the base is as slow":     {beside(130), 1, 1},
		"the base is not so slow": {beside(100), 1, 0},
	} {
		v := judged(t, runsOf(steady(100, 20)...), c.attempts, gate.Policy{})
		if v.Suspects != c.suspects || v.Cleared != c.cleared {
			t.Errorf("%s: %d suspects and %d cleared, want %d and %d", name, v.Suspects, v.Cleared, c.suspects, c.cleared)
		}
		if f := finding(t, v, "step"); f.Pairs > 0 && f.Samples.Baseline.Count != 12 {
			t.Errorf("%s: the base commit has %+v", name, f.Samples.Baseline)
		}
	}
}

package symptoms_test

import (
	"slices"
	"testing"

	"gatehouse/baselines/symptoms"
	"gatehouse/warehouse/result"
	"gatehouse/warehouse/result/signals"
)

// viewOf is a run in which one source's signals stood still at these values.
func viewOf(source string, values map[string]float64) symptoms.View {
	var run result.Run
	for signal, value := range values {
		run.Telemetry = append(run.Telemetry, result.Reading{Seconds: 60, Source: source, Signal: signal, Value: value})
	}
	return symptoms.TelemetryOf(&run).Whole()
}

func steal(share float64) symptoms.View {
	return viewOf(signals.Host, map[string]float64{signals.CPUSteal: share})
}

func TestASymptomIsOrdinaryOnlyInOverAFifthOfTheRuns(t *testing.T) {
	for affected, want := range map[int]int{0: 1, 2: 1, 3: 0, 10: 0} {
		past := append(slices.Repeat([]symptoms.View{steal(0.3)}, affected), slices.Repeat([]symptoms.View{steal(0)}, 10-affected)...)
		if got := (symptoms.Comparison{View: steal(0.3), Norm: symptoms.NormOf(past...)}).Disturbances(); len(got) != want {
			t.Errorf("with %d of 10 runs affected, got %+v, want %d disturbances", affected, got, want)
		}
	}
}

func TestADisturbanceExplainsOnlySoMuch(t *testing.T) {
	card := func(throttled, clock float64) symptoms.View {
		return viewOf("gpu0", map[string]float64{signals.ThermalThrottle: throttled, signals.SMClock: clock})
	}
	for name, c := range map[string]struct {
		now, usual     symptoms.View
		within, beyond float64
	}{
		"slight steal":          {steal(0.1), steal(0), 2.5, 2.6},
		"steal of half":         {steal(0.5), steal(0), 7.9, 8.1},
		"heat that costs 5%":    {card(0.5, 1.9e9), card(0, 2e9), 1.5, 1.6},
		"heat that halves pace": {card(0.5, 1e9), card(0, 2e9), 7.9, 8.1},
	} {
		found := symptoms.Comparison{View: c.now, Norm: symptoms.NormOf(c.usual)}.Disturbances()
		if !symptoms.CouldExplain(found, c.within) || symptoms.CouldExplain(found, c.beyond) {
			t.Errorf("%s should explain a slowdown of %g times, and not of %g: %+v", name, c.within, c.beyond, found)
		}
	}
	waiting := symptoms.Comparison{View: viewOf(signals.Host, map[string]float64{signals.CPUContention: 0.2})}.Disturbances()
	if !symptoms.CouldExplain(waiting, 100) {
		t.Error("waiting for cores should have no limit")
	}
	if symptoms.CouldExplain(nil, 1.01) {
		t.Error("a slowdown was explained with no disturbance")
	}
}

func TestOnlyACardInUseDisturbs(t *testing.T) {
	for name, c := range map[string]struct {
		values map[string]float64
		want   int
	}{
		"ours too":               {map[string]float64{signals.OwnProcesses: 1, signals.OtherProcesses: 1}, 1},
		"another's alone":        {map[string]float64{signals.OwnProcesses: 0, signals.OtherProcesses: 1}, 0},
		"in a container, busy":   {map[string]float64{signals.Utilization: 0.9, signals.GPUMemory: 0}, 1},
		"in a container, filled": {map[string]float64{signals.Utilization: 0, signals.GPUMemory: 1 << 30}, 1},
		"in a container, idle":   {map[string]float64{signals.Utilization: 0, signals.GPUMemory: 1 << 30, signals.GPUMemoryBefore: 1 << 30}, 0},
	} {
		c.values[signals.ThermalThrottle], c.values[signals.OtherUtilization] = 0.5, 0
		if got := (symptoms.Comparison{View: viewOf("gpu0", c.values)}).Disturbances(); len(got) != c.want {
			t.Errorf("a hot card that is %s gave %+v, want %d disturbances", name, got, c.want)
		}
	}
}

func TestACardOfAnotherNameStandsInForTheUsual(t *testing.T) {
	capped := func(card string, watts float64) symptoms.View {
		return viewOf(card, map[string]float64{signals.PowerLimit: watts})
	}
	found := symptoms.Comparison{View: capped("gpu3", 400), Norm: symptoms.NormOf(capped("gpu0", 700))}.Disturbances()
	if len(found) != 1 || found[0].Where != "gpu3" || *found[0].Usual != 700 {
		t.Errorf("got %+v", found)
	}
}

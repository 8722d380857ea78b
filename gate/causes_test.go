package gate_test

import (
	"fmt"
	"slices"
	"testing"

	"gatehouse/gate"
	"gatehouse/warehouse/result"
	"gatehouse/warehouse/result/signals"
)

func TestASlowRunnerIsNamed(t *testing.T) {
	history := runsOf(constant(100, 30)...)
	for i := range history {
		history[i].Host = fmt.Sprint("gpu-", i%3)
		if i%3 == 1 {
			*history[i].Results[0].Value = 112
		}
	}
	for host, want := range map[string]string{"gpu-1": "On main, gpu-1 is 12% slower than the rest of its testbed.", "gpu-2": ""} {
		for _, value := range []float64{112, 200} {
			runs, got := runsOf(value), ""
			runs[0].Host = host
			v := judged(t, history, runs, gate.Policy{})
			for _, c := range v.Causes {
				got += c.Evidence
			}
			if got != want || (v.Outcome == gate.Fail) != (value == 200) {
				t.Errorf("%g on %s: %s, with the evidence %q", value, host, v.Outcome, got)
			}
		}
	}
}

func TestAFailureGetsOnlyCausesThatCouldFailIt(t *testing.T) {
	history := under(calm, steady(100, 8)...)
	for i := range history {
		history[i].Environment = map[string]string{"driver": "550"}
	}
	for outcome, want := range map[result.Outcome][]string{
		result.Wrong:       {"gpu_fault", "versions"},
		result.OutOfMemory: {"gpu_fault", "memory_pressure", "versions"},
		result.TimedOut:    {"gpu_fault", "cpu_load", "memory_pressure", "versions"},
	} {
		run := runOf(failure("step", outcome))
		run.Environment = map[string]string{"driver": "570"}
		run.Telemetry = []result.Reading{{Source: "host", Signal: signals.CPUContention, Value: 0.5},
			{Source: "host", Signal: signals.MemoryPressure, Value: 0.5}, {Source: "gpu0", Signal: signals.ECCUncorrected, Value: 1}}
		var got []string
		for _, c := range judged(t, history, []result.Run{run}, gate.Policy{}).Causes {
			got = append(got, c.Code)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s has the causes %q, want %q", outcome, got, want)
		}
	}
}

package symptoms_test

import (
	"testing"

	"gatehouse/baselines/symptoms"
	"gatehouse/warehouse/result"
	"gatehouse/warehouse/result/signals"
)

func TestOnlyWhatTakesTimeIsMarked(t *testing.T) {
	for unit, want := range map[string]bool{"s": true, "steps/s": true, "B": false, "steps": false, "restarts": false, "nats": false} {
		run := result.Run{Results: []result.Result{{Unit: unit, Value: new(1.0)}}}
		symptoms.Mark(&run)
		if run.Results[0].Disturbed != "" {
			t.Errorf("with no telemetry, a value in %s is marked %q", unit, run.Results[0].Disturbed)
		}
		run.Telemetry = []result.Reading{{Source: signals.Host, Signal: signals.CPUContention, Value: 0.5}}
		symptoms.Mark(&run)
		if (run.Results[0].Disturbed != "") != want {
			t.Errorf("a value in %s is marked %q", unit, run.Results[0].Disturbed)
		}
	}
}

package symptoms

import "gatehouse/warehouse/result"

// Mark sets Disturbed on each result whose telemetry shows a harmful symptom while it was
// measured, before the run is stored: the mark outlives the telemetry. It takes no
// baseline, so a baseline or a verdict may yet find that symptom to be normal.
func Mark(run *result.Run) {
	if !HasTelemetry(run) {
		return
	}
	telemetry, evidence := TelemetryOf(run), map[View]string{}
	for i := range run.Results {
		res := &run.Results[i]
		if res.Disturbed != "" || res.Value == nil || !Timed(res.Unit) {
			continue
		}
		view := telemetry.During(res)
		if _, known := evidence[view]; !known {
			evidence[view] = Describe(Readings(Comparison{View: view}.Harmful()), "")
		}
		res.Disturbed = evidence[view]
	}
}

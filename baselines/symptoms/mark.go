package symptoms

import "gatehouse/warehouse/result"

// Mark sets Disturbed on each result whose telemetry shows trouble while it was
// measured, before the run is stored: the mark outlives the telemetry. It takes no
// baseline, so a baseline or a verdict may yet find that trouble to be normal.
func Mark(run *result.Run) {
	if !Watched(run) {
		return
	}
	scene, evidence := SceneOf(run), map[View]string{}
	for i := range run.Results {
		res := &run.Results[i]
		if res.Disturbed != "" || res.Value == nil || !Timed(res.Unit) {
			continue
		}
		view := scene.During(res)
		if _, known := evidence[view]; !known {
			evidence[view] = Describe(Readings(Comparison{View: view}.Troubles()), "")
		}
		res.Disturbed = evidence[view]
	}
}

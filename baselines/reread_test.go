package baselines_test

import (
	"slices"
	"testing"

	"gatehouse/baselines"
	"gatehouse/warehouse/result"
)

func TestATablesHistoryGoesOnUnderItsNewReading(t *testing.T) {
	track := func(run int, metric string, params result.Params) result.Track {
		return result.Track{Series: result.Series{Benchmark: "t", Params: params, Metric: metric}, Unit: "img/s", Runs: []int{run}, Values: []float64{float64(run)}}
	}
	batch, withPower := result.Params{"batch": "8"}, result.Params{"batch": "8", "gpu_power": "310"}
	power := track(2, "gpu_power", batch)
	power.Restates = "speed"
	for name, c := range map[string]struct {
		old  result.Track
		want []float64
	}{
		"a measured parameter": {track(1, "speed", withPower), []float64{1, 2}},
		"a unit in the name":   {track(1, "speed_img/s", batch), []float64{1, 2}},
		"a chosen parameter":   {track(1, "speed", result.Params{"batch": "8", "layers": "2"}), []float64{2}},
		"both in one run":      {track(2, "speed", withPower), []float64{2}},
	} {
		today := track(2, "speed", batch)
		got := baselines.RenamedTracks("ci", []result.Track{c.old, today, power}, nil)
		if i := slices.IndexFunc(got, func(track result.Track) bool { return track.Key() == today.Key() }); !slices.Equal(got[i].Values, c.want) || len(got) != 4-len(c.want) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

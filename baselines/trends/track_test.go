package trends_test

import (
	"fmt"
	"math"
	"testing"

	"gatehouse/baselines/trends"
	"gatehouse/baselines/trends/trendstest"
	"gatehouse/warehouse/result"
)

// trackOf has six points of the mainline at each level.
func trackOf(metric string, levels ...float64) trends.Track {
	track := trends.Track{Series: result.Series{Benchmark: "b", Metric: metric}, Testbed: "rig", Better: result.Lower}
	for i := range 6 * len(levels) {
		track.Points = append(track.Points, trends.Point{Time: trendstest.Day(100 - i), Value: levels[i/6], Mainline: true,
			Environment: map[string]string{"nccl": fmt.Sprint(i / 6)}})
	}
	return track
}

func TestWhichPointsOfATrackCount(t *testing.T) {
	for name, c := range map[string]struct {
		points int // that are changed, from the last before the step backwards
		change func(*trends.Point)
		want   []string
	}{
		"all":              {0, nil, []string{"5 to 6 with [{nccl 0 1}]"}},
		"a pull request":   {1, func(p *trends.Point) { p.Mainline = false }, []string{"4 to 6 with [{nccl 0 1}]"}},
		"excluded":         {1, func(p *trends.Point) { p.Excluded = true }, []string{"4 to 6 with [{nccl 0 1}]"}},
		"failed":           {1, func(p *trends.Point) { p.Value = math.NaN() }, []string{"4 to 6 with [{nccl 0 1}]"}},
		"a few disturbed":  {2, func(p *trends.Point) { p.Disturbed = true }, []string{"3 to 6 with [{nccl 0 1}]"}},
		"half disturbed":   {6, func(p *trends.Point) { p.Disturbed = true }, []string{"5 to 6 with [{nccl 0 1}]"}},
		"a level excluded": {6, func(p *trends.Point) { p.Excluded = true }, nil},
	} {
		t.Run(name, func(t *testing.T) {
			track := trackOf("time", 100, 103)
			for i := range c.points {
				c.change(&track.Points[5-i])
			}
			want(t, lines(track.Steps(nil), func(s trends.TrackStep) string { return fmt.Sprint(s.Last, " to ", s.First, " with ", s.With) }), c.want...)
		})
	}
}

func TestSlowdownsAreTheNewestOpenAndTheNewestAccepted(t *testing.T) {
	accepted := trackOf("accepted", 100, 110, 110, 110)
	decision := result.Decision{Kind: result.Accept, Percent: 10, Levels: map[string]map[string]float64{"rig": {accepted.Key(): 100}}}
	found := trends.Slowdowns([]trends.Track{accepted, trackOf("older", 100, 150, 150, 150), trackOf("newer", 100, 100, 120, 120),
		trackOf("smaller", 100, 100, 110, 110), trackOf("slight", 100, 100, 100, 103), trackOf("fixed", 100, 100, 200, 100)}, []result.Decision{decision})
	want(t, lines(found, func(s trends.Slowdown) string { return fmt.Sprint(s.Metric, " ", s.Acceptance != nil) }), "newer false", "accepted true")
}

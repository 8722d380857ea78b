package baselines_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gatehouse/baselines"
	"gatehouse/warehouse/result"
)

// fleetOf measures 60 commits with 1% of noise. Main becomes 20% slower halfway.
func fleetOf(seed uint64, place func(i int, random *rand.Rand) (run result.Run, slowness float64)) map[string]baselines.Runner {
	random, runs := rand.New(rand.NewPCG(seed, 1)), make([]result.Run, 60)
	for i := range runs {
		run, slowness := place(i, random)
		value := 100 * slowness * (1 + 0.2*float64(i/30)) * (1 + 0.01*random.NormFloat64())
		run.ID, run.Results = fmt.Sprint(i), []result.Result{{Series: result.Series{Benchmark: "step"}, Unit: "s", Better: result.Lower, Value: &value}}
		runs[i] = run
	}
	byName := map[string]baselines.Runner{}
	for _, r := range baselines.New("rig", result.HistoryOf(runs), nil).Runners() {
		if r.Device != "" {
			r.Host = ""
		}
		byName[r.Host+r.Device] = r
	}
	return byName
}

func TestOnlyASlowHostIsFlagged(t *testing.T) {
	for _, speeds := range [][]float64{{1, 1, 1}, {1, 1.1}, {1, 1, 1.08}, {0.9, 1, 1}, {1, 1, 1, 1.06}} {
		for seed := range uint64(10) {
			runners := fleetOf(seed, func(_ int, random *rand.Rand) (result.Run, float64) {
				host := random.IntN(len(speeds))
				return result.Run{Host: fmt.Sprint(host)}, speeds[host]
			})
			for host, speed := range speeds {
				if r := runners[fmt.Sprint(host)]; r.Slow != (speed > 1) || r.Apart || math.Abs(*r.Offset-100*(speed-1)) > 2.5 {
					t.Errorf("of %v with the seed %d, host %d is %+.1f%%: %+v", speeds, seed, host, *r.Offset, r)
				}
			}
		}
	}
}

func TestACardIsFollowedThroughContainers(t *testing.T) {
	runners := fleetOf(1, func(i int, _ *rand.Rand) (result.Run, float64) {
		return result.Run{Host: fmt.Sprint("pod-", i), Devices: []result.Device{{ID: fmt.Sprint("GPU-", i%3)}}}, []float64{1, 1, 1.1}[i%3]
	})
	for name, r := range runners {
		if r.Slow != (name == "GPU-2") {
			t.Errorf("%s: %+v", name, r)
		}
	}
}

func TestAHostThatTookOverIsNotToldFromMain(t *testing.T) {
	runners := fleetOf(1, func(i int, _ *rand.Rand) (result.Run, float64) { return result.Run{Host: fmt.Sprint(i / 30)}, 1 })
	if r := runners["1"]; !r.Apart {
		t.Errorf("got %+v", r)
	}
	if r := fleetOf(1, func(int, *rand.Rand) (result.Run, float64) { return result.Run{Host: "only"}, 1 })["only"]; r.Offset != nil || r.Runs != 60 {
		t.Errorf("a host on its own is %+v", r)
	}
}

func TestARunnerKnowsItsRuns(t *testing.T) {
	run := &result.Run{Host: "pod-9", Devices: []result.Device{{ID: "GPU-2"}, {ID: "0"}}}
	for r, want := range map[baselines.Runner]bool{
		{Host: "pod-9"}: true, {Host: "pod-1"}: false, {Host: "pod-1", Device: "GPU-2"}: true, {Host: "pod-9", Device: "0"}: true, {Host: "pod-1", Device: "0"}: false,
	} {
		if r.Ran(run) != want {
			t.Errorf("%+v: want %t", r, want)
		}
	}
}

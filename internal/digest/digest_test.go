package digest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"gatehouse/warehouse/result"
)

func figure(benchmark string, params result.Params, metric string, samples ...float64) result.Result {
	r := result.Result{Series: result.Series{Benchmark: benchmark, Params: params, Metric: metric}, Samples: samples}
	if len(samples) == 0 {
		r.Outcome, r.Message = result.OutOfMemory, "too large"
	}
	r.Normalize()
	return r
}

func TestIntervalsHoldUnderSkewedNoise(t *testing.T) {
	const trials = 4000
	random := rand.New(rand.NewPCG(1, 2))
	for _, rounds := range []int{6, 9, 20, 50} {
		missed := 0
		for range trials {
			ratios := make([]float64, rounds)
			for i := range ratios {
				ratios[i] = random.ExpFloat64() / math.Ln2 // whose median is 1
			}
			if low, high, found := medianInterval(ratios); !found || low > 1 || high < 1 {
				missed++
			}
		}
		if missed > trials*5/100 || missed < trials*2/100 {
			t.Errorf("with %d rounds, %d of %d intervals miss", rounds, missed, trials)
		}
	}
	if _, _, found := medianInterval([]float64{1, 2, 3, 4, 5}); found {
		t.Error("five samples give no interval of 95%")
	}
}

func TestScalingFindsThePowerAndTheBatchThatIsEnough(t *testing.T) {
	var results []result.Result
	for _, batch := range []float64{64, 2, 128, 8, 32} {
		params := result.Params{"batch": strconv.Itoa(int(batch)), "phase": "training"}
		if batch == 128 {
			results = append(results, figure("models/gpt", params, "step_time"))
			continue
		}
		results = append(results, figure("models/gpt", params, "step_time", math.Sqrt(batch)), figure("models/gpt", params, "peak_memory", batch*batch),
			figure("models/gpt", params, "throughput", map[float64]float64{2: 50, 8: 94, 32: 97, 64: 100}[batch]))
	}
	var got []string
	for _, r := range Scaling(results) {
		got = append(got, fmt.Sprintf("%s %.3g", r.Series, *r.Value))
	}
	const prefix = "models/gpt phase=training "
	if want := prefix + strings.Join([]string{"time_exponent_batch 0.5", "memory_exponent_batch 2", "best_batch 32", "largest_batch 64"}, ", "+prefix); strings.Join(got, ", ") != want {
		t.Errorf("got %q, want %s", got, want)
	}
	if shown := fmt.Sprint(Tables(append(results, Scaling(results)...))); !strings.Contains(shown, "batch 2 → 64") || !strings.Contains(shown, "64; 128 does not") {
		t.Error(shown)
	}
}

func TestAContestCallsOnlyWhatItsIntervalShows(t *testing.T) {
	var results []result.Result
	for framework, ratios := range map[string][]float64{"a": {1.1, 1.2, 1.3, 1.3, 1.4, 1.5}, "b": {0.9, 1.2, 1.3, 1.3, 1.4, 1.5}, "c": {0.5, 0.5, 0.5, 0.5, 0.5, 0.9}, "d": nil} {
		params := result.Params{"framework": framework, "scenario": "offline", "batch": "8"}
		results = append(results, figure("frameworks/vit", params, "throughput", ratios...), figure("frameworks/vit", params, "speedup", ratios...))
	}
	shown := fmt.Sprint(Tables(results))
	for _, want := range []string{"1.30× (1.10 to 1.50) faster", "1.30× (0.90 to 1.50) can't tell", "0.50× (0.50 to 0.90) slower", "d oom", "d: too large"} {
		if !strings.Contains(shown, want) {
			t.Errorf("%q is missing from %s", want, shown)
		}
	}
	if others := Tables([]result.Result{figure("models/theirs", nil, "time", 1), figure("frameworks/x", nil, "rate", 1), figure("compression/gzip", nil, "ratio", 3)}); len(others) > 0 {
		t.Errorf("a team's benchmarks of the same names give %v", others)
	}
}

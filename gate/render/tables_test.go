package render

import (
	"fmt"
	"math"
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

func TestHeadToHeadCallsOnlyWhatItsIntervalShows(t *testing.T) {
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

func TestASweepShowsItsRangeAndTheBatchThatDoesNotFit(t *testing.T) {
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
	if shown := fmt.Sprint(Tables(results)); !strings.Contains(shown, "batch 2 → 64") || !strings.Contains(shown, "64; 128 does not") {
		t.Error(shown)
	}
}

func TestCompressionSetsQualityAgainstCost(t *testing.T) {
	var results []result.Result
	for _, params := range []result.Params{{"method": "original"}, {"method": "quantization", "bits": "8"},
		{"method": "pruning", "sparsity": "50%"}, {"method": "distillation"}} {
		results = append(results, figure("compression/gpt", params, "accuracy", 91.24), figure("compression/gpt", params, "speedup", 2))
	}
	tables := Tables(append(results, figure("compression/gpt", result.Params{"method": "student"}, "accuracy")))
	if len(tables) != 1 || len(tables[0].Points) != 4 || tables[0].Points[0].Accuracy != 91.24 {
		t.Fatalf("got %+v, want a point for each variant that worked", tables)
	}
	for _, want := range []string{"original 91.2%", "8 bits", "50% pruned", "distilled student", "2.00× from too few rounds", "student alone: too large"} {
		if shown := fmt.Sprint(tables); !strings.Contains(shown, want) {
			t.Errorf("%q is missing from %s", want, shown)
		}
	}
}

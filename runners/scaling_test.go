package runners

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"

	"gatehouse/warehouse/result"
)

func TestScalingFindsThePowerAndTheBatchThatIsEnough(t *testing.T) {
	var results []result.Result
	add := func(params result.Params, metric string, value float64) {
		results = append(results, result.Result{Series: result.Series{Benchmark: "models/gpt", Params: params, Metric: metric}, Value: &value})
	}
	for _, batch := range []float64{64, 2, 8, 32} {
		params := result.Params{"batch": strconv.Itoa(int(batch)), "phase": "training"}
		add(params, "step_time", math.Sqrt(batch))
		add(params, "peak_memory", batch*batch)
		add(params, "throughput", map[float64]float64{2: 50, 8: 94, 32: 97, 64: 100}[batch])
	}
	var got []string
	for _, r := range scaling(results) {
		got = append(got, fmt.Sprintf("%s %.3g", r.Series, *r.Value))
	}
	const prefix = "models/gpt phase=training "
	if want := prefix + strings.Join([]string{"time_exponent_batch 0.5", "memory_exponent_batch 2", "best_batch 32", "largest_batch 64"}, ", "+prefix); strings.Join(got, ", ") != want {
		t.Errorf("got %q, want %s", got, want)
	}
}

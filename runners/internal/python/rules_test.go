package python

import (
	"encoding/json"
	"math"
	"os/exec"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"gatehouse/internal/testkit/enginetest"
)

// evaluate decodes an expression's value. It may use those modules of the worker that need no library.
func evaluate(t *testing.T, expression string, into any) {
	t.Helper()
	command := exec.CommandContext(t.Context(), enginetest.Program(t, "python3"), "-B", "-c", `import gc, json, time
from gatehouse_worker.collector import Collected
from gatehouse_worker.frameworks.rules import most_late, offline, server as served, single_stream
from gatehouse_worker.frameworks.scenarios import Round, Terms, highest_rate, server, trial
print(json.dumps(`+expression+`))`)
	command.Dir = "worker"
	printed, err := command.CombinedOutput()
	if err != nil || json.Unmarshal(printed, into) != nil {
		t.Fatalf("%v: %s", err, printed)
	}
}

func TestEarlyStoppingFollowsTheBinomialDistribution(t *testing.T) {
	var rows [][3]float64
	evaluate(t, `[[n, p, most_late(n, p)] for n in (0, 43, 44, 63, 64, 458, 459, 5000, 270336) for p in (0.1, 0.01)]`, &rows)
	for _, row := range rows {
		late := distuv.Binomial{N: row[0], P: row[1]}
		if late.CDF(row[2]) > 0.01 || late.CDF(row[2]+1) <= 0.01 {
			t.Errorf("of %g queries with a tail of %g, %g may be late", row[0], row[1], row[2])
		}
	}
}

func TestValidityTakesBothTheDurationAndTheCount(t *testing.T) {
	var got [][2]any
	evaluate(t, `[[f["valid"].samples[0], f["valid"].note] for f in (
		single_stream([Round(300, [1.0] * 32)] * 2), single_stream([Round(600, [1.0] * 63)]), single_stream([Round(599, [1.0] * 64)]),
		offline([Round(600, [1.0] * 3072)], 8), offline([Round(600, [1.0] * 3071)], 8),
		served([Round(600, [0.1] * 459, [0.1], 1)], 1), served([Round(600, [0.1] * 458 + [2], [0.1], 1)], 1))]`, &got)
	for i, unmet := range []string{"", "63 queries of the 64 that early stopping needs", "599 s of 600 s",
		"", "24,568 samples of 24,576", "", "459 queries, 1 late: too few for early stopping"} {
		if got[i][1] != unmet || (got[i][0] == 1.0) != (unmet == "") {
			t.Errorf("case %d: got %v, want %q", i, got[i], unmet)
		}
	}
}

// waitingOver is Erlang's formula for Poisson arrivals and a service of one second.
func waitingOver(seconds, rate float64) float64 {
	within := 0.0
	for k := 0.0; k <= seconds; k++ {
		within += (1 - rate) * math.Pow(rate*(k-seconds), k) / math.Gamma(k+1) * math.Exp(rate*(seconds-k))
	}
	return 1 - within
}

func TestAServersRateAllowsForItsQueue(t *testing.T) {
	var got [4]float64
	evaluate(t, `[highest_rate([1.0], 5), highest_rate([1.0], 0.9), server(lambda: time.sleep(0.002), Terms(0, 0.001, 1)).rate,
		int(trial(lambda: time.sleep(0.002), Terms(0, 0.05, 1), 5000) is None)]`, &got)
	if late := waitingOver(4, got[0]); late < 0.0025 || late > 0.01 {
		t.Errorf("at %g arrivals a second, %.2f%% would be late; want about 0.5%%", got[0], 100*late)
	}
	if got[1] != 0 || got[2] != 0 || got[3] != 1 {
		t.Errorf("got %v; want no rate under a bound below the service time, and a failed trial at ten times the capacity", got)
	}
}

func TestOnlyCollectionsWithinAStepCount(t *testing.T) {
	var seconds []float64
	evaluate(t, `(gc.disable(), step := Collected(iter([gc.collect, int]).__next__), busy := Collected(lambda: step()()), busy(), gc.collect(), busy(), busy.seconds)[-1]`, &seconds)
	if len(seconds) != 2 || seconds[0] <= 0 || seconds[1] != 0 {
		t.Errorf("got %v for a step that collects and one that does not", seconds)
	}
}

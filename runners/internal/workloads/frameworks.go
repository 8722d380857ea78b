package workloads

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"gatehouse/native/bench"
	"gatehouse/runners/internal/python"
	"gatehouse/warehouse/result"
)

var frameworks = suite{
	validate: validateFrameworks,
	packages: needsTorch,
	plan:     planFrameworks,
}

const (
	pytorch                       = "pytorch"
	singleStream, offline, server = "single-stream", "offline", "server"
	defaultBound                  = 100 * time.Millisecond
	// fewestRounds are the fewest whose extremes bound their median with 95% confidence.
	fewestRounds = 6
)

var (
	// peerNames are the frameworks besides PyTorch, by the names of their packages.
	peerNames      = []string{"onnxruntime", "tensorflow"}
	frameworkNames = append([]string{pytorch}, peerNames...)
	scenarios      = []string{singleStream, offline, server}
)

// Peer is where a framework besides PyTorch is to be found.
type Peer struct {
	Executable string
	Lack       string // why it cannot run, with the line that installs it
}

// WantedPeers lists those that the request compares PyTorch with.
func (r Request) WantedPeers() []string {
	return slices.DeleteFunc(slices.Clone(peerNames), func(name string) bool {
		return r.Builtin != "frameworks" || !slices.Contains(bench.Chosen(r.Frameworks, frameworkNames...), name)
	})
}

func validateFrameworks(r Request) error {
	if _, given := r.Pythons[pytorch]; given {
		return errors.New("pythons has pytorch: name its interpreter in python")
	}
	if err := cmp.Or(r.validateAlone(), r.validateModels(nil), bench.Among("frameworks", r.Frameworks, frameworkNames...),
		bench.Among("pythons", slices.Sorted(maps.Keys(r.Pythons)), peerNames...), bench.Among("scenarios", r.Scenarios, scenarios...)); err != nil {
		return err
	}
	switch wanted := bench.Chosen(r.Scenarios, scenarios...); {
	case r.LatencyBound < 0 || r.MinDuration < 0:
		return errors.New("latency_bound and min_duration cannot be negative: give a time such as 100ms, or leave it out")
	case r.LatencyBound > 0 && !slices.Contains(wanted, server):
		return errors.New("latency_bound applies to the server scenario: add that to scenarios, or leave it out")
	case len(r.Batches) > 0 && !slices.Contains(wanted, offline):
		return errors.New("batches applies to the offline scenario, since the others take one sample a query: add offline to scenarios, or leave it out")
	case r.Timing.Iterations > 0 && r.Timing.Iterations < fewestRounds:
		return fmt.Errorf("iterations is %d, which here counts rounds: an interval needs at least %d", r.Timing.Iterations, fewestRounds)
	case r.LimitVRAMGB > 0:
		return errors.New("limit_vram_gb does not apply to frameworks, which share the device: leave it out")
	}
	return nil
}

// scheduleRounds returns how long each of them is.
func (r Request) scheduleRounds(plan *python.Plan) time.Duration {
	rounds, total := 20, 10*time.Second
	if r.Quick {
		rounds, total = fewestRounds, 300*time.Millisecond
	}
	rounds, total = cmp.Or(r.Timing.Iterations, max(rounds, r.Timing.MinIterations)), cmp.Or(r.MinDuration, total)
	limit := cmp.Or(r.Timing.MaxTime, 10*time.Minute+3*time.Duration(len(frameworkNames))*total)
	plan.Schedule = bench.Schedule{Warmup: cmp.Or(r.Timing.Warmup, 1), Min: rounds, Max: rounds, Budget: limit, Limit: limit}
	return total / time.Duration(rounds)
}

// planFrameworks makes a case of each shape, since a model is exported for one.
func planFrameworks(r Request, plan *python.Plan) error {
	r.onOneDevice(plan)
	plan.Env = append([]string{"TF_CPP_MIN_LOG_LEVEL=3"}, steadyProcess...)
	round := r.scheduleRounds(plan)
	models, err := r.chosenModels(nil, "resnet")
	if err != nil {
		return err
	}
	byBatch := map[int][]string{}
	for _, scenario := range bench.Chosen(r.Scenarios, scenarios...) {
		batches := []int{1}
		if scenario == offline {
			batches = bench.Chosen(r.Batches, forDevice(r, plan.Device, 4, 8, 64))
		}
		for _, batch := range batches {
			byBatch[batch] = append(byBatch[batch], scenario)
		}
	}
	for _, m := range models {
		for _, p := range m.points(r, plan.Device, slices.Sorted(maps.Keys(byBatch))) {
			c := r.comparisonCase(m, m.recipe(p, ""), plan.Device, byBatch[p.batch], round)
			c.Skip = cmp.Or(r.absent(m, models), r.lacking(plan.Device, 1), c.Skip)
			plan.Cases = append(plan.Cases, c)
		}
	}
	return nil
}

func (r Request) comparisonCase(m model, how recipe, device string, chosen []string, round time.Duration) python.Case {
	c := python.Case{Benchmark: "frameworks/" + m.name, Params: r.aloneParams(device, how.params()), Suite: "frameworks"}
	bound, pythons := cmp.Or(r.LatencyBound, defaultBound), map[string]string{pytorch: r.Interpreter.Executable}
	wanted := slices.DeleteFunc(slices.Clone(frameworkNames), func(name string) bool { return !slices.Contains(bench.Chosen(r.Frameworks, name), name) })
	var present []string
	for _, name := range wanted {
		if r.lackOf(name) == "" {
			present, pythons[name] = append(present, name), cmp.Or(r.Peers[name].Executable, r.Interpreter.Executable)
		}
	}
	if len(present) == 0 {
		c.Skip = r.lackOf(wanted[0])
	}
	for _, scenario := range chosen {
		for _, name := range wanted {
			part := python.Part{Name: name + "/" + scenario, Params: result.Params{"framework": name, "scenario": scenario}, Skip: r.lackOf(name)}
			if scenario == server {
				part.Params["latency_bound"] = bound.String()
			}
			c.Metrics = append(c.Metrics, part.With(scenarioMetrics(scenario))...)
		}
	}
	c.Settings = map[string]any{"recipe": how, "frameworks": present, "reference": wanted[0], "pythons": pythons, "scenarios": chosen,
		"threads": r.threads(), "round": round.Seconds(), "bound": bound.Seconds()}
	return c
}

func (r Request) lackOf(framework string) string {
	if framework == pytorch {
		return ""
	}
	lack, carrier := r.Peers[framework].Lack, r.Interpreter.Lacks("onnx") // which carries the model there
	if lack != "" && carrier != "" {
		return lack + " && " + r.Interpreter.Executable + " -m pip install onnx"
	}
	return cmp.Or(lack, carrier)
}

// scenarioMetrics judge the steadiest figure. Tails, and a rate that hangs on one, move with every disturbance.
func scenarioMetrics(scenario string) []python.Metric {
	seconds := func(name string) python.Metric { return python.Metric{Name: name, Unit: "s", Better: result.Lower} }
	metrics := map[string][]python.Metric{
		singleStream: {seconds("latency"), seconds("latency_p90"), seconds("early_stopping_p90")},
		offline:      {{Name: "throughput", Unit: "samples/s", Better: result.Higher}},
		server:       {seconds("service_time"), {Name: "rate", Unit: "queries/s", Better: result.Higher}, seconds("latency_p99")},
	}[scenario]
	metrics = append(metrics, python.Metric{Name: "speedup", Better: result.Higher}, python.Metric{Name: "output_error", Unit: "%", Better: result.Lower},
		python.Metric{Name: "duration", Unit: "s"}, python.Metric{Name: "queries"}, python.Metric{Name: "valid"})
	for i := range metrics[1:] {
		metrics[i+1].Restates = metrics[0].Name
	}
	return metrics
}

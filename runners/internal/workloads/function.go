package workloads

import (
	"errors"
	"fmt"
	"regexp"

	"gatehouse/runners/internal/python"
	"gatehouse/warehouse/result"
)

// function is a team's own step.
var function = suite{validate: validateFunction, plan: planFunction, packages: func(r Request) []string {
	if r.hasRanks() {
		return []string{"torch"}
	}
	return nil
}}

const dottedName = `[\pL_][\pL\pN_]*(\.[\pL_][\pL\pN_]*)*`

var functionName = regexp.MustCompile(`^(` + dottedName + `|[^:\x00]+\.py):` + dottedName + `$`)

func (r Request) hasRanks() bool { return len(r.Ranks)+len(r.Hosts) > 0 }

func validateFunction(r Request) error {
	switch {
	case !functionName.MatchString(r.Function):
		return fmt.Errorf("function is %q: write a module or a file and a name in it, such as bench.train:step or src/train.py:step", r.Function)
	case r.hasRanks():
		return r.validateRanks()
	case r.RemoteShell != "" || r.Rendezvous != "":
		return errors.New("remote_shell and rendezvous have no hosts to reach: list them in hosts, or leave them out")
	}
	return nil
}

func planFunction(r Request, plan *python.Plan) (err error) {
	counts := []int{0}
	if plan.NeedsDir = true; !r.hasRanks() {
		r.onOneDevice(plan)
	} else if counts, err = r.onRanks(plan); err != nil {
		return err
	}
	metrics := append([]python.Metric{
		{Name: "step_time", Unit: "s", Better: result.Lower},
		{Name: "throughput", Better: result.Higher, Restates: "step_time", Optional: true},
		// Nothing says that its seeds are fixed, or that it stays clear of zero, so it is only shown.
		{Name: "loss", Restates: "step_time", Optional: true},
	}, memoryMetrics(plan.Device)...)
	for _, ranks := range counts {
		plan.Cases = append(plan.Cases, python.Case{
			Benchmark: r.Name, Params: r.params(plan.Device, ranks), Metrics: metrics, Ranks: ranks, Skip: r.lacking(plan.Device, ranks),
			Suite: "function", Settings: map[string]any{"function": r.Function, "params": r.Params, "quick": r.Quick},
		})
	}
	return nil
}

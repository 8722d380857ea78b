package runners

import (
	"testing"

	"gatehouse/warehouse/result"
	"gatehouse/warehouse/result/signals"
)

func TestWhetherTwoWorkersFit(t *testing.T) {
	host := func(own, free float64) []result.Condition {
		return []result.Condition{{Source: signals.Host, Signal: signals.OwnMemory, Max: own}, {Source: signals.Host, Signal: signals.MemoryFree, Min: free}}
	}
	card := func(before, used float64) []result.Condition {
		return append(host(1, 100), result.Condition{Source: "gpu1", Signal: signals.GPUMemory, Max: used},
			result.Condition{Source: "gpu1", Signal: signals.GPUMemoryBefore, Min: before}, result.Condition{Source: "gpu1", Signal: signals.GPUMemoryTotal, Max: 80})
	}
	for name, c := range map[string]struct {
		conditions []result.Condition
		container  float64
		want       bool
	}{
		"no telemetry":            {nil, 1, true},
		"a roomy host":            {host(10, 20), 0, true},
		"a full host":             {host(10, 10), 0, false},
		"a small container":       {host(10, 200), 16, false},
		"a third of a card":       {card(1, 27), 0, true},
		"half of a card":          {card(1, 40), 0, false},
		"half, mostly a stranger": {card(30, 40), 0, true},
	} {
		if got := fitsTwice(c.conditions, c.container); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

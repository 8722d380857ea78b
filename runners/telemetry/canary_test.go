package telemetry

import (
	"slices"
	"testing"

	"gatehouse/warehouse/result"
	"gatehouse/warehouse/result/signals"
)

func TestTheCanarysWorkIsThatOfEveryRelease(t *testing.T) {
	if got := multiply(); got != 0xc6a98484d0978c0a || len(canary.memory) != 524288 || cacheLine != 8 {
		t.Errorf("the work has changed (%#x), so stored times no longer compare: give other work another signal", got)
	}
}

func TestARunHasTheCanaryAmongItsConditions(t *testing.T) {
	_, conditions := Start(Options{root: t.TempDir()}).Stop(10)
	i := slices.IndexFunc(conditions, func(c result.Condition) bool { return c.Source == signals.Host && c.Signal == signals.Canary })
	if i < 0 {
		t.Fatal(conditions)
	}
	if c := conditions[i]; c.Min <= 0 || c.Mean != (c.Min+c.Max)/2 {
		t.Error(c)
	}
}

func BenchmarkCanary(b *testing.B) {
	for b.Loop() {
		b.ReportMetric(timeCanary().Seconds()*1e3, "ms/try")
	}
}

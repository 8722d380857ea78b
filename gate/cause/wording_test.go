package cause_test

import (
	"strings"
	"testing"

	"gatehouse/gate/cause"
	"gatehouse/warehouse/result"
	"gatehouse/warehouse/result/signals"
)

func TestWhatKeepsToOneSideOfThePairsComesWithTheChange(t *testing.T) {
	before, after := runsWith(5, nil), runsWith(5, state{"host " + signals.CPUContention: 0.4})
	before[4].Environment, after[4].Environment = map[string]string{"pytorch": "2.8"}, map[string]string{"pytorch": "2.9"}
	causes := cause.Find(cause.Evidence{Before: before, After: after, Paired: true, Regressed: true, SlowRunner: "gpu-07", SlowerBy: 8})
	if got := summaries(causes); got != "code: other load on the machine, only with the change | environment: the software beneath" {
		t.Fatalf("got %q", got)
	}
	if !strings.HasSuffix(causes[0].Evidence, "was 40%, against 0% at the base commit.") || !strings.HasPrefix(causes[1].Next, "That comes with the change") {
		t.Errorf("got %+v", causes)
	}
}

func TestASlowRunnerRanksAboveAChangedVersion(t *testing.T) {
	causes := cause.Find(cause.Evidence{SlowRunner: "gpu-07", SlowerBy: 8,
		Before: []result.Run{{Environment: map[string]string{"driver": "550"}}}, After: []result.Run{{Environment: map[string]string{"driver": "570"}}}})
	if summaries(causes) != "machine: a slow runner | environment: the software beneath" || causes[0].Figures[0].Value != 0.08 {
		t.Errorf("got %+v", causes)
	}
}

func TestManyChangesStayOneSentence(t *testing.T) {
	before := map[string]string{"a": "1", "b": strings.Repeat("long ", 9), "c": "1", "d": "1", "e": "1", "f": "1"}
	after := map[string]string{"a": "2", "b": "2", "c": "2", "d": "2", "e": "2", "f": "2"}
	c := cause.Find(cause.Evidence{Before: []result.Run{{Environment: before}}, After: []result.Run{{Environment: after}}})[0]
	if c.Evidence != "a went from 1 to 2; b changed; c went from 1 to 2; d went from 1 to 2; 2 more changed." || len(c.Changes) != 6 {
		t.Errorf("got %+v", c)
	}
}

func TestPlacesAreNamedAsFarAsTheyAreKnown(t *testing.T) {
	for want, fault := range map[string]state{
		"network: a bad link on mlx5_1 and 2 more": {"eth0 " + signals.LinkErrors: 5,
			"mlx5_0 " + signals.LinkErrors: 10, "mlx5_1 " + signals.LinkErrors: 90},
		// No interface carried that many segments, so loopback did.
		"network: packet loss": {"tcp " + signals.Segments: 1e6, "tcp " + signals.Retransmits: 1e5},
	} {
		if got := summaries(cause.Find(cause.Evidence{Before: runsWith(3, nil), After: runsWith(1, fault)})); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestOnlyOneSweepsSizesAreCompared(t *testing.T) {
	series := func(size, ranks string) []result.Series {
		return []result.Series{{Benchmark: "nccl/all_reduce", Params: result.Params{"size": size, "ranks": ranks}}}
	}
	for ranks, want := range map[string]string{"8": "pattern: latency, not bandwidth", "2": ""} {
		slower := series("8", "8")
		if got := summaries(cause.Find(cause.Evidence{Series: slower[0], Slower: slower, Unchanged: series("1073741824", ranks)})); got != want {
			t.Errorf("against %s ranks: got %q, want %q", ranks, got, want)
		}
	}
}

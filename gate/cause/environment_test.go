package cause_test

import (
	"testing"

	"gatehouse/gate/cause"
	"gatehouse/warehouse/result"
)

func TestMeasuringOneCellAgainChangesNoVersion(t *testing.T) {
	on := func(pytorch string) []result.Run {
		return []result.Run{{Environment: map[string]string{"pytorch": pytorch}}}
	}
	for found, want := range map[string]string{"2.6": "", "2.7": "environment: the software beneath"} {
		if got := summaries(cause.Find(cause.Evidence{Before: on("2.13, 2.6"), After: on(found)})); got != want {
			t.Errorf("with %s: got %q, want %q", found, got, want)
		}
	}
}

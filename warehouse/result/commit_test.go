package result_test

import (
	"testing"

	"gatehouse/warehouse/result"
)

func TestSame(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"3f2a1c9", "3F2A1C9d00"}: true, {"c1", "c1"}: true, {"c1", "c10"}: false, {"", ""}: false, {"commit-1", "commit-10"}: false,
	} {
		if result.SameCommit(pair[0], pair[1]) != want {
			t.Errorf("%q: want %t", pair, want)
		}
	}
}

func TestOnlyAHashIsShortened(t *testing.T) {
	for id, want := range map[string]string{"3f2a1c9d00": "3f2a1c9", "build-10234": "build-10234", "a0-nightly-0a": "a0-nightly-0a", "c1": "c1"} {
		if got := result.ShortCommit(id); got != want {
			t.Errorf("%s became %s", id, got)
		}
	}
}

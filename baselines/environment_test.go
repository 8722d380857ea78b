package baselines_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gatehouse/baselines"
	"gatehouse/warehouse/result"
)

func TestOnlyLastingChangesCount(t *testing.T) {
	got := baselines.EnvironmentChangesAt(2, 4, func(i int) map[string]string {
		run := result.Run{Host: "pool-" + strconv.Itoa(i%2), Environment: map[string]string{"nccl": "2.27", "driver": "570", "setting:batch": "8"}}
		if i >= 2 {
			run.Environment = map[string]string{"nccl": "2.28", "driver": "570", "setting:batch": "16", "$NCCL_ALGO": "Tree", "newly recorded": "1"}
		}
		run.Environment[result.VariablesKey] = "recorded"
		return baselines.EnvironmentOf(&run)
	})
	if diff := cmp.Diff([]baselines.EnvironmentChange{{Name: "$NCCL_ALGO", After: "Tree"}, {Name: "nccl", Before: "2.27", After: "2.28"},
		{Name: "batch", Before: "8", After: "16"}}, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestARunOfSomeCellsNeitherMakesNorHidesAChange(t *testing.T) {
	for want, versions := range map[int][]string{
		0: {"2.13, 2.6", "2.13, 2.6", "2.6", "2.6"},
		1: {"2.6", "2.13, 2.6", "2.13, 2.7", "2.7"},
	} {
		if got := baselines.EnvironmentChangesAt(2, 4, func(i int) map[string]string { return map[string]string{"pytorch": versions[i]} }); len(got) != want {
			t.Errorf("%q has the changes %v", versions, got)
		}
	}
}

func TestChangesAreDescribedInAFewWords(t *testing.T) {
	long := strings.Repeat("x", 30)
	for want, changes := range map[string][]baselines.EnvironmentChange{
		"":                                    nil,
		"$NCCL_ALGO unset → Tree, and 1 more": {{Name: "$NCCL_ALGO", After: "Tree"}, {Name: "nccl"}},
		"image changed":                       {{Name: "image", Before: long + "1", After: long + "2"}},
	} {
		if got := baselines.DescribeChanges(changes); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

package circumstances_test

import (
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gatehouse/internal/circumstances"
	"gatehouse/warehouse/result"
)

func TestOnlyLastingChangesCount(t *testing.T) {
	got := circumstances.ChangedAt(2, 4, func(i int) map[string]string {
		run := result.Run{Host: "pool-" + strconv.Itoa(i%2), Environment: map[string]string{"nccl": "2.27", "driver": "570", "setting:batch": "8"}}
		if i >= 2 {
			run.Environment = map[string]string{"nccl": "2.28", "driver": "570", "setting:batch": "16", "$NCCL_ALGO": "Tree", "newly recorded": "1"}
		}
		return circumstances.Of(&run)
	})
	if diff := cmp.Diff([]circumstances.Change{{Name: "$NCCL_ALGO", After: "Tree"}, {Name: "nccl", Before: "2.27", After: "2.28"},
		{Name: "batch", Before: "8", After: "16"}}, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

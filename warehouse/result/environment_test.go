package result

import "testing"

func TestFewerCellsAreNoChangeOfVersion(t *testing.T) {
	both := JoinValues([]string{"2.6", "2.13", "2.6"})
	for _, c := range []struct {
		name, before, after string
		want                bool
	}{
		{"pytorch", both, JoinValues([]string{"2.13", "2.6"}), false},
		{"pytorch", both, "2.6", false},
		{"pytorch", "2.13", both, false},
		{"pytorch", both, "2.14", true},
		{"pytorch", both, JoinValues([]string{"2.6", "2.14"}), true},
		{"pytorch", "2.1", "2.13", true},
		{"$NCCL_ALGO", "Ring, Tree", "Ring", true},
		{"setting:types", "bf16, fp32", "bf16", true},
	} {
		if got := EnvironmentChanged(c.name, c.before, c.after); got != c.want {
			t.Errorf("%s from %q to %q: changed is %v", c.name, c.before, c.after, got)
		}
	}
}

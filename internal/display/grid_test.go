package display

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

type screen struct {
	strings.Builder
	width int
}

func (s *screen) Columns() int { return s.width }

func TestATableIsRearrangedToFit(t *testing.T) {
	columns := []string{"testbed", "params", "percent", "run"}
	rows := [][]any{
		{"8x H100 80GB HBM3", "op=sum placement=in-place size=1024", 20.034541721655152, "078edb633f93b9350d9a"},
		{"8x H100 80GB HBM3", "op=sum placement=in-place size=2048", 12345678.9, "078edb633f93b9350d9a"},
	}
	const shared = "In all 2 rows:\n testbed │ 8x H100 80GB HBM3\n run     │ 078edb633f93b9350d9a\n\n"
	for width, want := range map[int]string{
		85: ` testbed           │ params                    │ percent  │ run
───────────────────┼───────────────────────────┼──────────┼──────────────────────
 8x H100 80GB HBM3 │ op=sum placement=in-place │  20.0345 │ 078edb633f93b9350d9a
                   │ size=1024                 │          │
 8x H100 80GB HBM3 │ op=sum placement=in-place │ 12345679 │ 078edb633f93b9350d9a
                   │ size=2048                 │          │
`,
		50: shared + ` params                              │ percent
─────────────────────────────────────┼──────────
 op=sum placement=in-place size=1024 │  20.0345
 op=sum placement=in-place size=2048 │ 12345679
`,
		32: shared + ` params  │ op=sum
         │ placement=in-place
         │ size=1024
 percent │ 20.0345

 params  │ op=sum
         │ placement=in-place
         │ size=2048
 percent │ 12345679
`,
	} {
		out := screen{width: width}
		if err := WriteTable(&out, "table", columns, rows); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, out.String()); diff != "" {
			t.Errorf("in %d columns:\n%s", width, diff)
		}
	}
	for _, width := range []int{0, 200} {
		if got := newGrid(columns, rows).within(width); strings.Count(got, "\n") != 4 || !strings.Contains(got, "20.034541721655152") {
			t.Errorf("with room for it all, in %d columns:\n%s", width, got)
		}
	}
	if got := newGrid(columns, rows[:1]).within(50); !strings.HasPrefix(got, " testbed │ 8x") || strings.Count(got, "\n") != 4 {
		t.Errorf("one row:\n%s", got)
	}
}

package render_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"gatehouse/gate"
	"gatehouse/gate/gatetest"
	"gatehouse/gate/render"
)

// sweep has a size for each character, doubling from 1 KiB; x regressed.
func sweep(placement, pattern string) []gate.Finding {
	var findings []gate.Finding
	for i, mark := range pattern {
		status := map[rune]gate.Status{'x': gate.Regressed, '.': gate.Unchanged, '?': gate.Unstable}[mark]
		findings = append(findings, gatetest.Collective(1024<<i, placement, status, 30))
	}
	return findings
}

func rowNames(findings []gate.Finding) []string {
	var names []string
	for _, row := range render.Summarize(gatetest.New(findings...)).Rows(render.Pressing) {
		names = append(names, row.Name[len("nccl/all_reduce"):])
	}
	return names
}

func TestRangesAreTrue(t *testing.T) {
	for _, c := range []struct {
		in, out string
		want    []string
	}{
		{"..xxx", "..xxx", []string{", 4 KiB to 16 KiB"}},
		{"xx.x?xx", "xx.x?xx", []string{", 1 KiB to 2 KiB, 8 KiB and 32 KiB to 64 KiB"}},
		{"..xxx", "...xx", []string{" placement=in, 4 KiB to 16 KiB", " placement=out, 8 KiB to 16 KiB"}},
		{".x", "..", []string{" placement=in, 2 KiB"}},
		{"xx", "", []string{", 1 KiB to 2 KiB"}},
		{"x", "x", []string{""}},
		{"x.x.x.x.x.x.x.xx", "", []string{", 1 KiB, 4 KiB, 16 KiB, 64 KiB, 256 KiB, 1 MiB and 3 more sizes"}},
	} {
		if diff := cmp.Diff(c.want, rowNames(append(sweep("in", c.in), sweep("out", c.out)...))); diff != "" {
			t.Errorf("%s and %s (-want +got):\n%s", c.in, c.out, diff)
		}
	}
}

func TestOnlyLikeSeriesFold(t *testing.T) {
	for want, change := range map[string]func(*gate.Finding){
		" ranks=2, 2 KiB": func(f *gate.Finding) { f.Params["ranks"] = "2" },
		", 2 KiB on L4":   func(f *gate.Finding) { f.Testbed = "L4" },
		", 2 KiB":         func(f *gate.Finding) { f.Blocking = false },
		" size=large":     func(f *gate.Finding) { f.Params["size"] = "large" },
		", 1025 B":        func(f *gate.Finding) { f.Params["size"], f.Blocking = "1025", false },
	} {
		findings := sweep("in", "xx")
		change(&findings[1])
		if got := rowNames(findings); len(got) != 2 || got[1] != want {
			t.Errorf("got %q, want a second row %q", got, want)
		}
	}
}

func TestChange(t *testing.T) {
	for percent, want := range map[float64]string{
		13.6: "+14%", -22.9: "−23%", 3.14: "+3.1%", 0.01: "0%", 20: "+20%", 29.8: "+30%", 1234.4: "+1234%",
		4.97: "+4.9%", 9.99: "+9.9%", -19.7: "−19%",
	} {
		if got, _ := render.Change(&gate.Change{Percent: percent}); got != want {
			t.Errorf("%v is shown as %s, want %s", percent, got, want)
		}
	}
}

package result

import (
	"testing"
)

func TestALabelAddsOnlyWhatTheSeriesDoesNotSay(t *testing.T) {
	reported := Series{Benchmark: "training/gpt-mini", Params: Params{"batch": "8", "device": "cuda", "lr": "0.001"}}
	for _, c := range []struct {
		axis, value, rival, want string
		named                    []string
	}{
		{"batch", "8", "16", "batch=8 device=cuda lr=0.001", nil},
		{"lr", "1e-3", "1e-4", "batch=8 device=cuda lr=0.001", nil},
		{"model", "gpt-mini", "resnet18", "batch=8 device=cuda lr=0.001", []string{"model"}},
		{"phase", "training", "gpt-mini", "batch=8 device=cuda lr=0.001 phase=training", nil},
		{"device", "cuda:1", "cuda", "batch=8 device=cuda lr=0.001 matrix_device=cuda:1", []string{"device"}},
	} {
		cell := Params{c.axis: c.value}
		got := WithCell(reported, cell, c.named)
		if got.Params.String() != c.want || !InCell(got, cell) || InCell(got, Params{c.axis: c.rival}) {
			t.Errorf("in %s it is %s, want %s, and within that cell alone", cell, got.Params, c.want)
		}
	}
}

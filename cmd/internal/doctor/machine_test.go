package doctor

import (
	"strings"
	"testing"

	"gatehouse/native"
	"gatehouse/runners/host"
)

func TestAnEngineIsHeldAgainstTheDriver(t *testing.T) {
	for _, test := range []struct {
		name, builtFor string
		driverCUDA     int
		last           string
	}{
		{"PyTorch", "the CPU", 0, "ok: 2.9 for the CPU at /lib"},
		{"PyTorch", "the CPU", 12, "warning: it is built for the CPU, so it would leave the GPUs idle"},
		{"PyTorch", "CUDA 12.8", 13, "ok: 2.9 for CUDA 12.8 at /lib"},
		{"PyTorch", "CUDA 13.0", 12, "warning: it is built for CUDA 13.0, but the driver runs only CUDA 12"},
		{"NCCL", "", 12, "ok: 2.9 at /lib, with NCCL_ALGO=Ring"},
	} {
		var found host.Findings
		engine := native.Engine{Name: test.name, Version: "2.9", Path: "/lib", BuiltFor: test.builtFor}
		examineEngine(&found, engine, strings.Fields("NCCL_ALGO=Ring OMP_NUM_THREADS=1"), test.driverCUDA)
		if last := found[len(found)-1]; last.State+": "+last.Detail != test.last {
			t.Errorf("got %+v, want %s", last, test.last)
		}
	}
}

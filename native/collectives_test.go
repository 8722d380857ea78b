package native

import (
	"os"
	"testing"
	"testing/fstest"
)

func TestNCCLIsChosenWhereEachOfTwoOrMoreRanksHasAGPU(t *testing.T) {
	// Choosing loads nothing, so empty files will do.
	libraries := t.TempDir()
	if err := os.CopyFS(libraries, fstest.MapFS{"libcuda.so.1": {}, "libnccl.so.2": {}}); err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		request Request
		want    string
	}{
		{Request{GPUs: 8}, ncclTransport},
		{Request{GPUs: 1}, mpiTransport},
		{Request{GPUs: 2, Group: Group{Ranks: []int{2, 4}}}, mpiTransport},
		{Request{GPUs: 8, Device: "cpu"}, mpiTransport},
		{Request{GPUs: 1, Device: "cuda"}, ncclTransport},
		{Request{GPUs: 4, Group: Group{Hosts: []string{"a", "b"}}}, ncclTransport},
	} {
		r := test.request
		r.Suite, r.Env = collectivesSuite, []string{"LD_LIBRARY_PATH=" + libraries}
		plan, _, err := r.find(t.Context())
		if plan.Group.Transport != test.want {
			t.Errorf("%+v chose %q: %v", test.request, plan.Group.Transport, err)
		} else if all := r.GPUs * r.Group.HostCount(); test.want == ncclTransport && (err != nil || plan.Workers[0] != all) {
			t.Errorf("%+v has %v ranks, want %d: %v", test.request, plan.Workers, all, err)
		}
	}
}

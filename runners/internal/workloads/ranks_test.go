package workloads

import "testing"

func TestALoginNodeDoesNotSpeakForItsHostsGPUs(t *testing.T) {
	for name, c := range map[string]struct {
		gpus  int
		hosts []string
		runs  bool
	}{
		"a login node":              {0, []string{"a", "b"}, true},
		"one of the hosts":          {0, []string{"localhost", "b"}, false},
		"a node with too few cards": {4, []string{"a", "b"}, false},
	} {
		plan, err := distributedWith(func(r *Request) { r.Device, r.Ranks, r.GPUs, r.Hosts = "cuda", []int{16}, c.gpus, c.hosts }).Plan(nil)
		if (err == nil) != c.runs || plan.Device != "cuda" {
			t.Errorf("from %s it runs on %s: %v", name, plan.Device, err)
		}
	}
}

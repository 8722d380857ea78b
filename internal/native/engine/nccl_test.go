package engine

import (
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"
)

func TestNCCLOfAWheel(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, fstest.MapFS{
		"nvidia/nccl/lib/libnccl.so.2":               {},
		"nvidia_nccl_cu13-2.28.9.dist-info/METADATA": {},
		".nccl.conf": {Data: []byte("# NCCL_NVLS_ENABLE=0\nNCCL_ALGO=Tree\nNCCL_PROTO=LL\n")},
	}); err != nil {
		t.Fatal(err)
	}
	if got := NCCLRelease(filepath.Join(dir, "nvidia/nccl/lib/libnccl.so.2")); got != "2.28.9" {
		t.Errorf("the release is %q", got)
	}
	got := Runner{Env: []string{"HOME=" + dir, "NCCL_ALGO=Ring", "NCCL_DEBUG=INFO"}}.NCCLSettings()
	if got["NCCL_ALGO"] != "Ring" || got["NCCL_PROTO"] != "LL" || got["NCCL_DEBUG"] != "" || got["NCCL_NVLS_ENABLE"] != "" {
		t.Errorf("the settings are %v", got)
	}
}

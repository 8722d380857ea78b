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
	}); err != nil {
		t.Fatal(err)
	}
	if got := NCCLRelease(filepath.Join(dir, "nvidia/nccl/lib/libnccl.so.2")); got != "2.28.9" {
		t.Errorf("the release is %q", got)
	}
}

package durable_test

import (
	"os"
	"path/filepath"
	"testing"

	"gatehouse/internal/durable"
)

func TestAFileIsReplacedWholeOrNotAtAll(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "report.html")
	for _, content := range []string{"a long first version", "second"} {
		if err := durable.Write(path, []byte(content)); err != nil {
			t.Fatal(err)
		}
	}
	// A folder opens, and then fails to be read.
	if err := durable.Copy(t.TempDir(), path+".new", path); err == nil {
		t.Error("a folder was copied")
	}
	content, _ := os.ReadFile(path)
	if files, _ := os.ReadDir(dir); string(content) != "second" || len(files) != 1 {
		t.Errorf("got %q among %v", content, files)
	}
}

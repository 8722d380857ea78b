package project

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestAPathIsRefusedForItsCause(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := errors.Join(os.WriteFile("file", nil, 0o666), os.Mkdir("folder", 0o777), os.Mkdir("locked", 0o555)); err != nil {
		t.Fatal(err)
	}
	locked := "you may not write to"
	if os.Geteuid() == 0 {
		locked = "<nil>"
	}
	for path, want := range map[string][2]string{
		"new/deep/name": {"<nil>", "<nil>"},
		"new/":          {"it is a folder", "<nil>"},
		"folder":        {"it is a folder", "<nil>"},
		"file":          {"<nil>", "file is not a folder"},
		"file/a/b":      {"file is not a folder", "file is not a folder"},
		"locked/a/b":    {locked, locked},
		os.DevNull:      {"<nil>", "is not a folder"},
	} {
		for i, got := range []error{CheckFile(path), CheckFolder(path)} {
			if !strings.Contains(fmt.Sprint(got), want[i]) {
				t.Errorf("%s as a %s: got %v, want %s", path, []string{"file", "folder"}[i], got, want[i])
			}
		}
	}
	if _, err := os.Stat("new"); err == nil {
		t.Error("checking made a folder")
	}
}

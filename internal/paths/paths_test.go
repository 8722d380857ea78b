package paths_test

import (
	"os"
	"path/filepath"
	"testing"

	"gatehouse/internal/paths"
)

func TestALinkIsFollowedAboveWhatDoesNotExist(t *testing.T) {
	target, link := paths.Resolved(t.TempDir()), filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(target, link); err != nil {
		t.Fatal(err)
	}
	if got := paths.Resolved(link + "/new/file"); got != target+"/new/file" || paths.Exists(got) || !paths.Exists(link) {
		t.Errorf("got %s", got)
	}
}

func TestWithin(t *testing.T) {
	for path, want := range map[string]bool{"/a/b": true, "/a/b/..c": true, "/a/bc": false, "/a/b/../c": false, "b": false} {
		if _, inside := paths.Within("/a/b", path); inside != want {
			t.Errorf("%s: got %t", path, inside)
		}
	}
}

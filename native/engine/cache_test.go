package engine

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"
)

func testShim(source, build string) shim {
	return shim{"test", fstest.MapFS{"shim/shim.c": {Data: []byte(source)}}, []string{build}}
}

func TestCache(t *testing.T) {
	runner := Runner{Env: []string{"GATEHOUSE_CACHE=" + t.TempDir()}, Log: io.Discard}
	var compiles atomic.Int32
	compile := func(sourceDir, library string) error {
		compiles.Add(1)
		return os.Rename(filepath.Join(sourceDir, "shim.c"), library)
	}
	want := func(s shim, text string, total int32) {
		path, err := s.compiled(t.Context(), runner, compile)
		if got, _ := os.ReadFile(path); err != nil || string(got) != text || compiles.Load() != total {
			t.Errorf("got %q after %d compiles (%v), want %q after %d", got, compiles.Load(), err, text, total)
		}
	}

	broken := errors.New("the compiler crashed")
	if _, err := testShim("a", "2.8").compiled(t.Context(), runner, func(_, library string) error {
		return errors.Join(os.WriteFile(library, []byte("half"), 0o600), broken)
	}); !errors.Is(err, broken) {
		t.Errorf("got %v from a broken compiler", err)
	}

	var jobs sync.WaitGroup
	for range 8 {
		jobs.Go(func() { want(testShim("a", "2.8"), "a", 1) })
	}
	jobs.Wait()
	want(testShim("a", "2.9"), "a", 2)
	want(testShim("b", "2.9"), "b", 3)
	want(testShim("a", "2.8"), "a", 3)
}

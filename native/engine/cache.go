package engine

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"gatehouse/internal/durable"
	"gatehouse/internal/paths"

	"github.com/gofrs/flock"
)

// shim is source code to be compiled against one build of an engine.
type shim struct {
	engine string
	source fs.FS    // holds the folder "shim"
	build  []string // whatever tells this build of the engine, and the flags, from others
}

// path is where the compiled shim is cached, whether or not it is there yet.
func (s shim) path(r Runner) (string, error) {
	folder := r.getenv("GATEHOUSE_CACHE")
	if folder == "" {
		base, err := os.UserCacheDir()
		if err != nil {
			return "", fmt.Errorf("find a cache folder: %w; set GATEHOUSE_CACHE", err)
		}
		folder = filepath.Join(base, "gatehouse")
	}
	hash := sha256.New()
	fmt.Fprintf(hash, "%q %q\n", runtime.GOARCH, s.build)
	err := fs.WalkDir(s.source, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := fs.ReadFile(s.source, name)
		fmt.Fprintf(hash, "%q %q\n", name, text)
		return err
	})
	if err != nil {
		return "", err
	}
	// Not relative to the checkout, of which a job may measure several.
	return filepath.Abs(filepath.Join(folder, "shims", fmt.Sprintf("%s-%x.so", s.engine, hash.Sum(nil)[:12])))
}

// compiled returns the cached shim, and calls compile first if there is none.
// Jobs that share the cache take turns, and a library appears whole or not at all.
func (s shim) compiled(ctx context.Context, r Runner, compile func(sourceDir, library string) error) (string, error) {
	path, err := s.path(r)
	if err != nil || paths.Exists(path) {
		return path, err
	}
	unusable := func(err error) (string, error) {
		return "", fmt.Errorf("cache the %s shim (GATEHOUSE_CACHE names another folder): %w", s.engine, err)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return unusable(err)
	}
	lock := flock.New(path + ".lock")
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return unusable(err)
	}
	defer lock.Close()
	if paths.Exists(path) {
		return path, nil
	}

	// Only the lock's holder uses this folder, so anything in it is a dead job's.
	work := path + ".build"
	if err := os.RemoveAll(work); err != nil {
		return unusable(err)
	}
	defer os.RemoveAll(work)
	if err := os.CopyFS(work, s.source); err != nil {
		return unusable(err)
	}
	fmt.Fprintf(r.Log, "compiling the %s shim, which is done once for each build of it\n", s.engine)
	library := filepath.Join(work, "shim.so")
	if err := compile(filepath.Join(work, "shim"), library); err != nil {
		return "", fmt.Errorf("compile the %s shim: %w", s.engine, err)
	}
	if err := durable.Rename(library, path); err != nil {
		return unusable(err)
	}
	return path, nil
}

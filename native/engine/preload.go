package engine

import (
	"context"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

const cxxRuntime = "libstdc++.so.6"

// preload returns the variable that makes a worker start with the C++ runtime
// beside an engine, if that is newer than the system's. A program that links
// C++ has otherwise loaded the older one before the engine can ask for its own.
func (r Runner) preload(ctx context.Context, libDir string) []string {
	own := firstFile(cxxRuntime, libDir)
	if own == "" || runtimeRelease(own) <= runtimeRelease(r.systemLibrary(ctx, cxxRuntime)) {
		return nil
	}
	libraries := []string{own, firstFile("libgcc_s.so.1", libDir), r.getenv("LD_PRELOAD")}
	return []string{"LD_PRELOAD=" + strings.Join(slices.DeleteFunc(libraries, func(path string) bool { return path == "" }), ":")}
}

// runtimeRelease is the last number of libstdc++.so.6.0.N, or 0.
func runtimeRelease(link string) int {
	file, _ := filepath.EvalSymlinks(link)
	release, _ := strconv.Atoi(strings.TrimPrefix(filepath.Base(file), cxxRuntime+".0."))
	return release
}

// systemLibrary returns the file that the dynamic loader would take, or "".
func (r Runner) systemLibrary(ctx context.Context, name string) string {
	for _, folder := range filepath.SplitList(r.getenv("LD_LIBRARY_PATH")) {
		if path := firstFile(name, r.absolute(folder)); path != "" {
			return path
		}
	}
	// Lines read: libcuda.so.1 (libc6,x86-64) => /usr/lib/libcuda.so.1
	// A 64-bit library comes before its 32-bit twin.
	listing, _ := r.output(ctx, r.program("ldconfig", "/sbin"), "-p")
	for line := range strings.Lines(listing) {
		if entry, path, found := strings.Cut(strings.TrimSpace(line), " => "); found && strings.HasPrefix(entry, name+" ") {
			return path
		}
	}
	return ""
}

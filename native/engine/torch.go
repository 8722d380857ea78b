package engine

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"gatehouse/internal/paths"
)

// Torch is an installed PyTorch.
type Torch struct {
	runner  Runner
	python  Python
	libDir  string
	flags   []string
	shim    shim
	compile []string // the C++ compiler; nil if there is none
}

// FindTorch locates the PyTorch of a Python environment, and makes sure that
// the shim in source is cached or can be compiled.
func (r Runner) FindTorch(python Python, source fs.FS) (Torch, error) {
	if python.Executable == "" {
		return Torch{}, fmt.Errorf("%w: PyTorch is found through Python, and there is no python3 on PATH; install both with: conda install -c conda-forge pytorch", ErrNoEngine)
	}
	found := python.Torch
	if found.Dir == "" {
		return Torch{}, fmt.Errorf("%w: %s has no PyTorch; name another interpreter with \"python:\" in the suite, or install it (for CI, in the suite's setup) with: %[2]s -m pip install torch", ErrNoEngine, python.Executable)
	}
	// conda keeps the libraries outside the package, behind links.
	core, err := filepath.EvalSymlinks(firstFile("libtorch_cpu.so", slices.Concat([]string{filepath.Join(found.Dir, "lib")}, python.folders("lib"))...))
	if err != nil || core == "." {
		return Torch{}, fmt.Errorf("%w: the PyTorch in %s has no libtorch_cpu.so; on Linux, install it again with: %s -m pip install --force-reinstall torch", ErrNoEngine, found.Dir, python.Executable)
	}
	t := Torch{runner: r, python: python, libDir: filepath.Dir(core), compile: r.compiler("CXX", "c++", "g++", "clang++")}

	coreInfo, err := os.Stat(core)
	if err != nil {
		return Torch{}, err
	}
	base, err := os.ReadFile(filepath.Join(t.libDir, "libc10.so"))
	if err != nil {
		return Torch{}, err
	}
	t.flags = []string{"-std=c++20", "-O1", "-DNDEBUG", "-shared", "-fPIC", "-fvisibility=hidden"}
	// Wheels before 2.7 use the std::string of before C++11, as their symbols show.
	if !bytes.Contains(base, []byte("__cxx1112basic_string")) {
		t.flags = append(t.flags, "-D_GLIBCXX_USE_CXX11_ABI=0")
	}
	// No path or date is part of this, so an environment made anew for every job still finds its shim.
	build := []string{found.Version, found.Commit, strconv.FormatInt(coreInfo.Size(), 10), fmt.Sprintf("%x", sha256.Sum256(base))}
	t.shim = shim{"PyTorch", source, slices.Concat(build, t.flags)}

	cached, err := t.shim.path(r)
	if err == nil && t.compile == nil && !paths.Exists(cached) {
		err = fmt.Errorf("%w: the PyTorch suites need a C++ compiler; name one in CXX, or install it with: apt-get install g++", ErrNoEngine)
	}
	return t, err
}

// Build compiles the shim unless it is cached.
func (t Torch) Build(ctx context.Context) (Loadable, error) {
	library, err := t.shim.compiled(ctx, t.runner, func(sourceDir, library string) error {
		command := slices.Concat(t.compile, t.flags)
		for _, root := range []string{t.python.Torch.Dir, filepath.Dir(t.libDir)} {
			command = append(command, "-isystem", filepath.Join(root, "include"), "-isystem", filepath.Join(root, "include/torch/csrc/api/include"))
		}
		_, err := t.runner.output(ctx, append(command, filepath.Join(sourceDir, "shim.cpp"), "-o", library,
			filepath.Join(t.libDir, "libtorch_cpu.so"), filepath.Join(t.libDir, "libc10.so"), "-ldl")...)
		return err
	})
	if err != nil {
		return Loadable{}, err
	}
	// As in "import torch": first what PyTorch needs, such as MKL and CUDA.
	var libraries []string
	if needs := firstFile("libtorch_global_deps.so", t.libDir); needs != "" {
		libraries = append(libraries, needs)
	}
	return Loadable{Libraries: append(libraries, filepath.Join(t.libDir, "libtorch.so"), library),
		Env: t.runner.preload(ctx, t.libDir), Wheels: t.python.cudaWheels()}, nil
}

package engine

import (
	"debug/elf"
	"os"
	"slices"
	"testing"

	"gatehouse/internal/testkit/cudatest"
	"gatehouse/native/torch"
)

// A shared library links even with symbols missing, and without a GPU this one
// cannot be loaded to find out. So the test does the loader's look-ups itself.
func TestShimLinksAgainstPyTorchForCUDA(t *testing.T) {
	kit := cudatest.Find(t)
	python := Python{Executable: "python3", Prefixes: []string{string(kit)}}
	python.Torch.Dir = string(kit)
	installed, err := Runner{Dir: t.TempDir(), Env: os.Environ(), Log: t.Output()}.FindTorch(python, torch.Source)
	if err != nil {
		t.Fatal(err)
	}
	loadable, err := installed.Build(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	last := len(loadable.Libraries) - 1
	if !needs(t, loadable.Libraries[last-1], "libtorch_cuda.so") {
		t.Errorf("loading %s would not bring in the CUDA kernels", loadable.Libraries[last-1])
	}

	defined := map[string]bool{}
	for _, library := range []string{"lib/libtorch_cpu.so", "lib/libc10.so"} {
		for _, symbol := range cudatest.Symbols(t, kit.Path(t, library)) {
			defined[symbol.Name] = defined[symbol.Name] || symbol.Section != elf.SHN_UNDEF
		}
	}
	var resolved int
	for _, symbol := range cudatest.Symbols(t, loadable.Libraries[last]) {
		// The linker has found those with a version in the C and C++ runtimes.
		switch required := symbol.Section == elf.SHN_UNDEF && symbol.Version == "" && elf.ST_BIND(symbol.Info) != elf.STB_WEAK; {
		case required && defined[symbol.Name]:
			resolved++
		case required:
			t.Errorf("PyTorch lacks %s", symbol.Name)
		}
	}
	if resolved == 0 {
		t.Error("the shim uses nothing of PyTorch")
	}
}

func needs(t *testing.T, library, dependency string) bool {
	t.Helper()
	file, err := elf.Open(library)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	dependencies, err := file.ImportedLibraries()
	if err != nil {
		t.Fatal(err)
	}
	return slices.Contains(dependencies, dependency)
}

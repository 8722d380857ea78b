package nccl

import (
	"debug/elf"
	"fmt"
	"os"
	"regexp"
	"slices"
	"testing"

	"gatehouse/internal/testkit/cudatest"
	"gatehouse/native/collectives"
)

func TestDeclarationsAgreeWithTheRealHeaders(t *testing.T) {
	arguments := []string{"-fsyntax-only", "testdata/conformance.c"}
	for elementType := collectives.Int8; elementType <= collectives.BFloat16; elementType++ {
		arguments = append(arguments, fmt.Sprintf("-DGO_%s=%d", elementType, elementType))
	}
	cudatest.Find(t).Compile(t, arguments...)
}

func TestTheRealLibrariesHaveEverySymbol(t *testing.T) {
	kit := cudatest.Find(t)
	var exported []elf.Symbol
	for _, library := range []string{"lib/libnccl.so.2", "targets/*/lib/stubs/libcuda.so"} {
		exported = append(exported, cudatest.Symbols(t, kit.Path(t, library))...)
	}
	declarations, err := os.ReadFile("declarations.h")
	if err != nil {
		t.Fatal(err)
	}
	functions := regexp.MustCompile(`(?m)^  X\([^,]+, (\w+),`).FindAllSubmatch(declarations, -1)
	if len(functions) == 0 {
		t.Fatal("declarations.h lists no function")
	}
	for _, function := range functions {
		if !slices.ContainsFunc(exported, func(s elf.Symbol) bool { return s.Name == string(function[1]) && s.Section != elf.SHN_UNDEF }) {
			t.Errorf("neither NCCL nor CUDA's driver has %s", function[1])
		}
	}
}

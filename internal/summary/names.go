package summary

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"gatehouse/gate"
	"gatehouse/internal/units"
	"gatehouse/warehouse/result"
)

// The parameters over which one sweep runs.
const (
	sizeParam      = "size"
	placementParam = "placement"
)

// names knows what tells the series of one verdict apart.
type names struct {
	benchmarks map[string]*benchmark
	testbeds   []string
}

type benchmark struct {
	first   result.Params
	varying map[string]bool
	sizes   map[string]uint64 // by short name
	alike   map[string]bool   // short names that stand for several sizes
}

func newNames(series []*gate.Finding) names {
	n := names{benchmarks: map[string]*benchmark{}}
	testbeds := map[string]bool{}
	for _, f := range series {
		testbeds[f.Testbed] = true
		b := n.benchmarks[f.Benchmark]
		if b == nil {
			b = &benchmark{first: f.Params, varying: map[string]bool{}, sizes: map[string]uint64{}, alike: map[string]bool{}}
			n.benchmarks[f.Benchmark] = b
		}
		b.add(f)
	}
	n.testbeds = slices.Sorted(maps.Keys(testbeds))
	return n
}

func (b *benchmark) add(f *gate.Finding) {
	for _, params := range []result.Params{b.first, f.Params} {
		for name := range params {
			if b.first[name] != f.Params[name] {
				b.varying[name] = true
			}
		}
	}
	if size, ok := sizeOf(f); ok {
		short := units.Format(float64(size), "B")
		if other, seen := b.sizes[short]; seen && other != size {
			b.alike[short] = true
		}
		b.sizes[short] = size
	}
}

func (b *benchmark) sizeName(size uint64) string {
	if short := units.Format(float64(size), "B"); !b.alike[short] {
		return short
	}
	return strconv.FormatUint(size, 10) + " B"
}

func sizeOf(f *gate.Finding) (uint64, bool) {
	size, err := strconv.ParseUint(f.Params[sizeParam], 10, 64)
	return size, err == nil
}

// Name is the shortest name that tells a series from the others of its metric.
// It is users' text.
func (s *Summary) Name(f *gate.Finding) string {
	sizes := ""
	if size, ok := sizeOf(f); ok {
		sizes = s.names.benchmarks[f.Benchmark].sizeName(size)
	}
	return s.names.compose(f, f.Params[placementParam], sizes)
}

// compose names f with the given placement and sizes in place of its own.
func (n names) compose(f *gate.Finding, placement, sizes string) string {
	varying := n.benchmarks[f.Benchmark].varying
	params := result.Params{}
	maps.Copy(params, f.Params)
	params[placementParam] = placement
	maps.DeleteFunc(params, func(name, value string) bool {
		return !varying[name] || value == "" || name == sizeParam && sizes != ""
	})
	name := strings.TrimSpace(f.Benchmark + " " + params.String())
	if sizes != "" && varying[sizeParam] {
		name += ", " + sizes
	}
	if len(n.testbeds) > 1 && f.Testbed != "" {
		name += " on " + f.Testbed
	}
	return name
}

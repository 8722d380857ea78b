package display

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"gatehouse/warehouse/result"
)

// The parameters over which one sweep runs.
const (
	SizeParam      = "size"
	PlacementParam = "placement"
)

// SizeOf returns the bytes of a series that is one size of a sweep.
func SizeOf(series result.Series) (uint64, bool) {
	size, err := strconv.ParseUint(series.Params[SizeParam], 10, 64)
	return size, err == nil
}

// Names knows what tells some series apart. A series must be added before it is named.
type Names struct {
	benchmarks map[string]*benchmark
	testbeds   map[string]bool
}

type benchmark struct {
	first   result.Params
	varying map[string]bool
	sizes   map[string]uint64 // by short name
	alike   map[string]bool   // short names that stand for several sizes
}

// NewNames returns Names that know no series yet.
func NewNames() Names { return Names{map[string]*benchmark{}, map[string]bool{}} }

// Add makes a series known.
func (n Names) Add(testbed string, series result.Series) {
	n.testbeds[testbed] = true
	b := n.benchmarks[series.Benchmark]
	if b == nil {
		b = &benchmark{first: series.Params, varying: map[string]bool{}, sizes: map[string]uint64{}, alike: map[string]bool{}}
		n.benchmarks[series.Benchmark] = b
	}
	for _, params := range []result.Params{b.first, series.Params} {
		for name := range params {
			if b.first[name] != series.Params[name] {
				b.varying[name] = true
			}
		}
	}
	if size, ok := SizeOf(series); ok {
		short := Value(float64(size), "B")
		if other, seen := b.sizes[short]; seen && other != size {
			b.alike[short] = true
		}
		b.sizes[short] = size
	}
}

// Testbeds lists those of the series, in order.
func (n Names) Testbeds() []string { return slices.Sorted(maps.Keys(n.testbeds)) }

// Bytes names one of a benchmark's sizes: "256 MiB", or in full where two would round alike.
func (n Names) Bytes(benchmark string, size uint64) string {
	if short := Value(float64(size), "B"); !n.benchmarks[benchmark].alike[short] {
		return short
	}
	return strconv.FormatUint(size, 10) + " B"
}

// Row names a series beside a column that gives its metric: "nccl/all_reduce, 256 MiB".
func (n Names) Row(testbed string, series result.Series) string {
	return n.Sweep(testbed, series, series.Params[PlacementParam], n.ownSize(series))
}

// Sweep is Row with this placement and these sizes in place of the series' own.
func (n Names) Sweep(testbed string, series result.Series, placement, sizes string) string {
	return n.stem(series, placement, sizes) + n.at(", ", series, sizes) + n.on(testbed)
}

// InProse names a series within a sentence: "nccl/all_reduce time at 256 MiB".
func (n Names) InProse(testbed string, series result.Series) string {
	size := n.ownSize(series)
	return strings.TrimSpace(n.stem(series, series.Params[PlacementParam], size)+" "+series.Metric) + n.at(" at ", series, size) + n.on(testbed)
}

func (n Names) ownSize(series result.Series) string {
	if size, ok := SizeOf(series); ok {
		return n.Bytes(series.Benchmark, size)
	}
	return ""
}

// stem is the benchmark with the parameters that vary, but for a size that is named apart.
func (n Names) stem(series result.Series, placement, sizes string) string {
	params := result.Params{}
	maps.Copy(params, series.Params)
	params[PlacementParam] = placement
	maps.DeleteFunc(params, func(name, value string) bool {
		return !n.benchmarks[series.Benchmark].varying[name] || value == "" || name == SizeParam && sizes != ""
	})
	return strings.TrimSpace(series.Benchmark + " " + params.String())
}

func (n Names) at(joint string, series result.Series, sizes string) string {
	if sizes == "" || !n.benchmarks[series.Benchmark].varying[SizeParam] {
		return ""
	}
	return joint + sizes
}

func (n Names) on(testbed string) string {
	if len(n.testbeds) < 2 || testbed == "" {
		return ""
	}
	return " on " + testbed
}

// Metric is a metric's name as people read it.
func Metric(name string) string {
	return strings.ReplaceAll(name, "_", " ")
}

// Commit shortens a hash. Anything else is users' text.
func Commit(commit string, quote Quote) string {
	if result.IsHash(commit) {
		return result.ShortCommit(commit)
	}
	return quote(commit)
}

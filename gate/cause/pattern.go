package cause

import (
	"fmt"
	"slices"
	"strings"

	"gatehouse/internal/display"
	"gatehouse/warehouse/result"
)

// group is the series of one layer of the stack.
type group struct {
	name              string
	slower, unchanged []result.Series
	hasSubject        bool
}

func (e Evidence) group(name string, prefixes ...string) group {
	outside := func(s result.Series) bool {
		return !slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s.Benchmark, prefix) })
	}
	return group{name, slices.DeleteFunc(slices.Clone(e.Slower), outside), slices.DeleteFunc(slices.Clone(e.Unchanged), outside), !outside(e.Series)}
}

func (g group) size() int    { return len(g.slower) + len(g.unchanged) }
func (g group) steady() bool { return len(g.slower) == 0 && len(g.unchanged) > 0 }

func figuresOf(groups ...group) (figures []Figure) {
	for _, g := range groups {
		figures = append(figures, Figure{Source: g.name, Signal: "slower_ratio", Label: "the share of series that are slower", Value: float64(len(g.slower)) / float64(g.size())})
	}
	return figures
}

func (e Evidence) fromPattern() (found []ranked) {
	var (
		canary      = e.group("C operators", "operators/")
		framework   = e.group("PyTorch operators", "torch/")
		operators   = e.group("operators", "operators/", "torch/")
		collectives = e.group("collectives", "nccl/", "rccl/", "mpi/", "gloo/")
	)
	if len(canary.slower) > 1 && len(canary.unchanged) == 0 && !e.Paired {
		found = append(found, ranked{Cause{Kind: "machine", Code: "canary", Summary: "the machine", Figures: figuresOf(canary),
			Evidence: "The built-in C operators are slower too, and they run none of the repository's code.",
			Next:     "Look for other load on this runner, or a change to its clocks."}, runner})
	}
	if collectives.hasSubject {
		found = append(found, bySize(collectives, e.Series)...)
	}
	if len(collectives.slower) > 0 && operators.steady() {
		found = append(found, ranked{Cause{Kind: "pattern", Code: "communication", Summary: "communication", Figures: figuresOf(collectives, operators),
			Evidence: fmt.Sprintf("%d of %d series of collectives are slower, and operators are unchanged.", len(collectives.slower), collectives.size()),
			Next:     "Compare the library's version and settings, and the links between the ranks."}, pattern})
	}
	if 2*len(framework.slower) > framework.size() && canary.steady() {
		found = append(found, ranked{Cause{Kind: "pattern", Code: "framework", Summary: "PyTorch or its device", Figures: figuresOf(framework, canary),
			Evidence: fmt.Sprintf("%d of %d series of PyTorch's operators are slower, and the plain C ones are unchanged.", len(framework.slower), framework.size()),
			Next:     "Compare the build of PyTorch, its thread settings and the driver."}, pattern})
	}
	return found
}

// bySize looks at the two ends of a collective's sweep: latency rules the small one, and bandwidth the large one.
func bySize(collectives group, subject result.Series) []ranked {
	sizesOf := func(all []result.Series) (sizes []uint64) {
		for _, s := range all {
			if size, ok := display.SizeOf(s); ok && s.Benchmark == subject.Benchmark && sameButForSize(s.Params, subject.Params) {
				sizes = append(sizes, size)
			}
		}
		return sizes
	}
	slower, unchanged := sizesOf(collectives.slower), sizesOf(collectives.unchanged)
	if len(slower) == 0 || len(unchanged) == 0 {
		return nil
	}
	bytes := func(size uint64) string { return display.Value(float64(size), "B") }
	figures := func(slow, steady uint64) []Figure {
		slowEnd, steadyEnd := "largest", "smallest"
		if slow > steady {
			slowEnd, steadyEnd = steadyEnd, slowEnd
		}
		return []Figure{{Source: collectives.name, Signal: "slower_size_bytes", Label: "the " + slowEnd + " size that is slower", Value: float64(slow)},
			{Source: collectives.name, Signal: "unchanged_size_bytes", Label: "the " + steadyEnd + " size that is unchanged", Value: float64(steady)}}
	}
	if slow, steady := slices.Max(slower), slices.Min(unchanged); slow < steady {
		return []ranked{{Cause{Kind: "pattern", Code: "latency", Summary: "latency, not bandwidth", Figures: figures(slow, steady),
			Evidence: fmt.Sprintf("Small messages are slower, up to %s, and those from %s are unchanged.", bytes(slow), bytes(steady)),
			Next:     "Look at the cost of each call: NCCL_PROTO and NCCL_ALGO, CPU affinity, and the hops between ranks."}, pattern}}
	}
	if slow, steady := slices.Min(slower), slices.Max(unchanged); slow > steady {
		return []ranked{{Cause{Kind: "pattern", Code: "bandwidth", Summary: "bandwidth, not latency", Figures: figures(slow, steady),
			Evidence: fmt.Sprintf("Large messages are slower, from %s, and those up to %s are unchanged.", bytes(slow), bytes(steady)),
			Next:     "Look at the links' rates and widths, and at the number of channels."}, pattern}}
	}
	return nil
}

func sameButForSize(a, b result.Params) bool {
	for name, value := range a {
		if name != display.SizeParam && b[name] != value {
			return false
		}
	}
	return len(a) == len(b)
}

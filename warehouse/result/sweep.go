package result

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/stat"
)

// The built-in suites whose cases are read beside each other name their benchmarks so.
const (
	ModelsPrefix      = "models/"
	CompressionPrefix = "compression/"
	FrameworksPrefix  = "frameworks/"
)

// InCase reports whether a series is of one of those suites, and not a team's own of the same name.
func (s Series) InCase() bool {
	for prefix, param := range map[string]string{ModelsPrefix: "phase", CompressionPrefix: "method", FrameworksPrefix: "scenario"} {
		if strings.HasPrefix(s.Benchmark, prefix) && s.Params[param] != "" {
			return true
		}
	}
	return false
}

// Case is the results of one benchmark with one set of parameters.
type Case struct {
	Benchmark string
	Params    Params
	First     Result
	Metrics   map[string]Result
}

// CasesOf collects the cases of the built-in suite with this prefix.
func CasesOf(results []Result, prefix string) (cases []Case) {
	places := map[string]int{}
	for _, r := range results {
		if !strings.HasPrefix(r.Benchmark, prefix) || !r.InCase() {
			continue
		}
		key := Series{Benchmark: r.Benchmark, Params: r.Params}.Key()
		if _, seen := places[key]; !seen {
			places[key], cases = len(cases), append(cases, Case{r.Benchmark, r.Params, r, map[string]Result{}})
		}
		cases[places[key]].Metrics[r.Metric] = r
	}
	return cases
}

// Value is 0 for a metric that was not measured.
func (c Case) Value(metric string) float64 {
	if value := c.Metrics[metric].Value; value != nil {
		return *value
	}
	return 0
}

// TimeMetric names the time of a model's case.
func (c Case) TimeMetric() string {
	if c.Params["phase"] == "training" {
		return "step_time"
	}
	return "forward_latency"
}

// Place is where a model's case lies on an axis. Sizes go by their parameters.
func (c Case) Place(axis string) float64 {
	if axis == "size" {
		return c.Value("parameters")
	}
	number, _ := strconv.Atoi(c.Params[axis])
	return float64(number)
}

// Group is the cases that differ only in some parameters. Params are those they share.
type Group struct {
	Benchmark string
	Params    Params
	Cases     []Case
}

// GroupsOf puts together the cases that differ only in the varying parameters.
func GroupsOf(cases []Case, varying ...string) (groups []Group) {
	places := map[string]int{}
	for _, c := range cases {
		rest := c.Params.Without(varying...)
		key := Series{Benchmark: c.Benchmark, Params: rest}.Key()
		if _, seen := places[key]; !seen {
			places[key], groups = len(groups), append(groups, Group{Benchmark: c.Benchmark, Params: rest})
		}
		groups[places[key]].Cases = append(groups[places[key]].Cases, c)
	}
	return groups
}

// Sweep is a model's cases along one axis.
type Sweep struct {
	Group
	Axis     string
	measured []Case // in rising order
}

// SweepsOf finds the sweeps among the cases of the models suite.
func SweepsOf(cases []Case) (sweeps []Sweep) {
	for _, axis := range []string{"batch", "length", "image_size", "size"} {
		along := slices.DeleteFunc(slices.Clone(cases), func(c Case) bool { return c.Params[axis] == "" || c.Metrics[c.TimeMetric()].Metric == "" })
		for _, g := range GroupsOf(along, axis) {
			slices.SortStableFunc(g.Cases, func(a, b Case) int { return cmp.Compare(a.Place(axis), b.Place(axis)) })
			measured := slices.DeleteFunc(slices.Clone(g.Cases), func(c Case) bool {
				return min(c.Place(axis), c.Value(c.TimeMetric()), c.Value("peak_memory")) <= 0
			})
			if len(g.Cases) > 1 && len(measured) > 0 {
				sweeps = append(sweeps, Sweep{g, axis, measured})
			}
		}
	}
	return sweeps
}

// Ends are the smallest and the largest case that could be measured.
func (s Sweep) Ends() (first, last Case) { return s.measured[0], s.measured[len(s.measured)-1] }

// HasSlope reports whether Exponent has two places to go by.
func (s Sweep) HasSlope() bool {
	first, last := s.Ends()
	return first.Place(s.Axis) < last.Place(s.Axis)
}

// Exponent is k, where the metric grows as the axis to the power k.
func (s Sweep) Exponent(metric string) float64 {
	var xs, ys []float64
	for _, c := range s.measured {
		xs, ys = append(xs, math.Log(c.Place(s.Axis))), append(ys, math.Log(c.Value(metric)))
	}
	_, slope := stat.LinearRegression(xs, ys, nil, false)
	return slope
}

// Best is the smallest case within 5% of the highest throughput. Along a plateau, noise would otherwise choose.
func (s Sweep) Best() Case {
	const nearBest = 0.95
	top := slices.MaxFunc(s.measured, func(a, b Case) int { return cmp.Compare(a.Value("throughput"), b.Value("throughput")) })
	return s.measured[slices.IndexFunc(s.measured, func(c Case) bool { return c.Value("throughput") >= nearBest*top.Value("throughput") })]
}

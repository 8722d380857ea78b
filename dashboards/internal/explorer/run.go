package explorer

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/stat"

	"gatehouse/internal/stats"
	"gatehouse/warehouse/result"
)

type header struct {
	Key         string      `json:"key"`
	ID          string      `json:"id"`
	Suite       string      `json:"suite"`
	Testbed     string      `json:"testbed"`
	Role        result.Role `json:"role"`
	Time        int64       `json:"time"`
	Commit      string      `json:"commit,omitempty"`
	Branch      string      `json:"branch,omitempty"`
	PullRequest int         `json:"pullRequest,omitempty"`
	Job         string      `json:"job,omitempty"`
	Attempt     int         `json:"attempt,omitempty"`
	Host        string      `json:"host,omitempty"`
}

func headerOf(r *result.Run) header {
	return header{keyOf(r.ID), r.ID, r.Suite, r.Testbed, r.Role, r.Time.Unix(), r.Commit, r.Branch, r.PullRequest, r.Job, r.Attempt, r.Host}
}

type runDocument struct {
	header
	Devices     []result.Device `json:"devices,omitempty"`
	Environment pairs           `json:"environment"`
	Packages    pairs           `json:"packages,omitempty"`
	Cases       []caseDocument  `json:"cases"`
	Signals     []signal        `json:"signals"`
}

type caseDocument struct {
	Benchmark string           `json:"benchmark"`
	Params    pairs            `json:"params"`
	Implied   pairs            `json:"implied,omitempty"`
	Pages     []string         `json:"pages"`
	Results   []resultDocument `json:"results"`
}

type resultDocument struct {
	Metric     string           `json:"metric"`
	Unit       string           `json:"unit"`
	Better     result.Direction `json:"better,omitempty"`
	Restates   string           `json:"restates,omitempty"`
	Outcome    result.Outcome   `json:"outcome"`
	Message    string           `json:"message,omitempty"`
	Disturbed  string           `json:"disturbed,omitempty"`
	Value      *float64         `json:"value"`
	Statistic  string           `json:"statistic,omitempty"`
	Span       result.Span      `json:"span,omitzero"`
	Statistics *statistics      `json:"statistics,omitempty"`
	Samples    *samples         `json:"samples,omitempty"`
	Curve      *curve           `json:"curve,omitempty"`
}

type samples struct {
	Warmup  figures `json:"warmup"`
	Counted figures `json:"counted"`
}

type statistics struct {
	result.Spread
	// Summary is the least, the median, the mean and the most, unless the samples were pruned.
	Summary figures `json:"summary,omitempty"`
}

// documentOf leaves out the samples and most telemetry unless it is to be whole.
func documentOf(run *result.Run, whole bool) runDocument {
	environment, packages := environmentAndPackages(run)
	document := runDocument{headerOf(run), run.Devices, environment, packages, []caseDocument{}, signalsOf(run, whole)}
	var keys []string
	cases := map[string][]*result.Result{}
	for i := range run.Results {
		key := caseKey(run.Results[i].Series)
		if cases[key] == nil {
			keys = append(keys, key)
		}
		cases[key] = append(cases[key], &run.Results[i])
	}
	for _, key := range keys {
		series := cases[key][0].Series
		c := caseDocument{Benchmark: series.Benchmark, Params: pairsOf(series.Params)}
		var measures []measure
		for _, r := range cases[key] {
			measures, c.Results = append(measures, measure{r.Metric, r.Unit}), append(c.Results, resultOf(r, whole))
		}
		c.Pages = pagesOf(series, measures)
		c.Implied = impliedBy(series, measures, c.Pages)
		document.Cases = append(document.Cases, c)
	}
	return document
}

// environmentAndPackages keeps Python's packages apart, since hundreds of them would bury the rest.
func environmentAndPackages(run *result.Run) (environment, packages pairs) {
	environment = slices.DeleteFunc(pairsOf(run.Environment), func(pair [2]string) bool { return pair[0] == result.PackagesKey })
	return environment, pairsOf(result.Packages(run.Environment[result.PackagesKey]))
}

func resultOf(r *result.Result, whole bool) resultDocument {
	document := resultDocument{Metric: r.Metric, Unit: r.Unit, Better: r.Better, Restates: r.Restates, Outcome: r.Outcome,
		Message: r.Message, Disturbed: r.Disturbed, Value: r.Value, Span: r.Span, Curve: curveOf(r.Curve.Axis, r.Curve.X, r.Curve.Y)}
	switch {
	case len(r.Samples) > 1:
		document.Statistics = &statistics{r.Spread(), figures{slices.Min(r.Samples), stats.Median(r.Samples), stat.Mean(r.Samples, nil), slices.Max(r.Samples)}}
	case r.Pruned.Samples > 1:
		document.Statistics = &statistics{Spread: r.Pruned}
	}
	document.Statistic = statisticOf(r, document.Statistics)
	if whole && len(r.Samples) > 1 {
		document.Samples = &samples{r.Warmup, r.Samples}
	}
	return document
}

// statisticOf says which statistic of its samples or its curve a result's value is. It is empty for a tool's own figure.
func statisticOf(r *result.Result, of *statistics) string {
	near := func(figure, tolerance float64) bool {
		return r.Value != nil && math.Abs(*r.Value-figure) <= tolerance*math.Abs(figure)
	}
	is := func(figure float64) bool { return near(figure, 1e-9) }
	samples, points := len(r.Samples), len(r.Curve.Y)
	switch {
	case samples > 1 && is(of.Summary[1]):
		return "median of " + strconv.Itoa(samples)
	case samples > 1 && is(of.Summary[2]):
		return "mean of " + strconv.Itoa(samples)
	case samples > 1 && is(stat.HarmonicMean(r.Samples, nil)): // a rate at the mean time
		return "harmonic mean of " + strconv.Itoa(samples)
	case samples > 1 && is(stat.GeometricMean(r.Samples, nil)):
		return "geometric mean of " + strconv.Itoa(samples)
	case samples > 1 && near(of.Summary[2], 1e-6): // a tool rounds its samples and their mean separately
		return "mean of " + strconv.Itoa(samples)
	case samples > 1 && is(atMedianTime(r.Samples)):
		return "median of " + strconv.Itoa(samples)
	case points > 1 && r.Unit == "B" && is(slices.Max(r.Curve.Y)):
		return "the most at any " + cmp.Or(r.Curve.Axis, "step")
	case of != nil:
		return "over " + strconv.Itoa(of.Samples) + " samples"
	}
	return ""
}

// atMedianTime differs from the median of some rates where that lies between two of them.
func atMedianTime(rates []float64) float64 {
	times := make([]float64, len(rates))
	for i, rate := range rates {
		times[i] = 1 / rate
	}
	return 1 / stats.Median(times)
}

// pairs stand for a map, because a JavaScript object has names of its own, such as "constructor".
type pairs [][2]string

func pairsOf(values map[string]string) pairs {
	list := pairs{}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		list = append(list, [2]string{name, values[name]})
	}
	return list
}

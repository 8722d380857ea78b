package load

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"gatehouse/internal/stats"
	"gatehouse/warehouse/result"
)

// Goodput holds the limits that a request has to meet to count. Zero is no limit.
type Goodput struct {
	TTFT    time.Duration `yaml:"ttft" help:"The limit on the time to the first token."`
	TPOT    time.Duration `yaml:"tpot" help:"The limit on the time per output token."`
	Latency time.Duration `yaml:"latency" help:"The limit on a whole request."`
}

func (g Goodput) metBy(ttft, tpot, latency float64) bool {
	within := func(seconds float64, limit time.Duration) bool { return limit == 0 || seconds <= limit.Seconds() }
	return within(ttft, g.TTFT) && within(tpot, g.TPOT) && within(latency, g.Latency)
}

// Scoring says how a trial is turned into results.
type Scoring struct {
	Goodput  Goodput
	Judge    []string      // metrics to gate that would otherwise only be shown
	LoadTime time.Duration // 0 for a server that was running already
}

const throughput = "output_throughput"

// Metrics lists all that a level can report.
func Metrics() (names []string) {
	for _, r := range (Scoring{Goodput: Goodput{TTFT: 1}, LoadTime: 1}).metrics(Level{}, tally{inputTokens: 1}) {
		names = append(names, r.Metric)
	}
	return names
}

// tally holds the figures of a trial's successful requests, in seconds.
type tally struct {
	ttft, tpot, itl, latency  []float64
	inputTokens, outputTokens int
	good, sent                int
	failures                  []error
	seconds                   float64
}

func (t Trial) tally(goals Goodput) tally {
	sum := tally{sent: len(t.replies), seconds: t.To.Sub(t.From).Seconds()}
	for _, r := range t.replies {
		if r.err != nil {
			sum.failures = append(sum.failures, r.err)
			continue
		}
		ttft, latency, tpot := r.chunks[0].Seconds(), r.chunks[len(r.chunks)-1].Seconds(), 0.0
		sum.ttft, sum.latency = append(sum.ttft, ttft), append(sum.latency, latency)
		if r.outputTokens > 1 {
			tpot = (latency - ttft) / float64(r.outputTokens-1)
			sum.tpot = append(sum.tpot, tpot)
		}
		for i, at := range r.chunks[1:] {
			sum.itl = append(sum.itl, (at - r.chunks[i]).Seconds())
		}
		sum.inputTokens, sum.outputTokens = sum.inputTokens+r.inputTokens, sum.outputTokens+r.outputTokens
		if goals.metBy(ttft, tpot, latency) {
			sum.good++
		}
	}
	return sum
}

// Results have their metrics, but no benchmark or parameters yet. If more
// requests failed than the level tolerates, so have the results: the times of
// the others would flatter a server that sheds its load.
func (r Scoring) Results(level Level, trial Trial) []result.Result {
	sum := trial.tally(r.Goodput)
	results := r.metrics(level, sum)
	message, worked := sum.whatFailed(), len(sum.ttft) > 0
	disturbed := ""
	if slices.ContainsFunc(sum.failures, causedByClient) {
		disturbed = "the load generator was the bottleneck: it ran out of files or ports for its connections"
	} else if worked {
		disturbed = trial.overhead.warning(stats.Median(sum.ttft), stats.Median(sum.tpot))
	}
	for i := range results {
		res := &results[i]
		res.Message, res.Disturbed = message, disturbed
		switch {
		case !worked, !level.tolerates(len(sum.failures)) && res.Metric != "error_rate":
			res.Outcome, res.Value, res.Samples = result.Failed, nil, nil
		case res.Value == nil:
			res.Outcome, res.Message = result.Failed, "no reply came in more than one chunk: the server or a proxy does not stream"
		}
		if slices.Contains(r.Judge, res.Metric) {
			res.Restates = ""
		}
	}
	return results
}

func causedByClient(err error) bool {
	return errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) || errors.Is(err, syscall.EADDRNOTAVAIL)
}

// A percentile is gated only if at least this many requests lie beyond it.
const leastInTail = 10

func (r Scoring) metrics(level Level, sum tally) (results []result.Result) {
	add := func(metric, unit string, better result.Direction, value *float64, shownBeside string) {
		results = append(results, result.Result{Series: result.Series{Metric: metric}, Unit: unit, Better: better, Value: value, Restates: shownBeside})
	}
	times := func(name string, values []float64, shownBeside string) {
		for _, p := range []int{50, 95, 99} {
			metric := fmt.Sprintf("%s_p%d", name, p)
			add(metric, "s", result.Lower, nil, shownBeside)
			res := &results[len(results)-1]
			if metric == shownBeside || name != "latency" && p > 50 && level.Requests*(100-p) >= 100*leastInTail {
				res.Restates = ""
			}
			if len(sum.itl) > 0 || shownBeside != "tpot_p50" {
				res.Value = new(stats.Quantile(values, float64(p)/100))
			}
			if p == 50 && name != "itl" {
				res.Samples = values
			}
		}
	}
	perSecond := func(count int) *float64 { return new(float64(count) / sum.seconds) }

	times("ttft", sum.ttft, "ttft_p50")
	if level.OutputTokens != 1 {
		times("tpot", sum.tpot, "tpot_p50")
		times("itl", sum.itl, "tpot_p50")
	}
	times("latency", sum.latency, throughput)
	add(throughput, "tokens/s", result.Higher, perSecond(sum.outputTokens), "")
	add("request_throughput", "requests/s", result.Higher, perSecond(len(sum.ttft)), throughput)
	if sum.inputTokens > 0 {
		add("total_throughput", "tokens/s", result.Higher, perSecond(sum.inputTokens+sum.outputTokens), throughput)
		add("prompt_length", "tokens", result.Lower, new(float64(sum.inputTokens)/float64(len(sum.ttft))), "ttft_p50")
	}
	if r.Goodput != (Goodput{}) {
		add("goodput", "requests/s", result.Higher, perSecond(sum.good), "")
	}
	add("error_rate", "%", result.Lower, new(100*float64(len(sum.failures))/float64(sum.sent)), throughput)
	if r.LoadTime > 0 {
		add("load_time", "s", result.Lower, new(r.LoadTime.Seconds()), throughput)
	}
	return results
}

var numbers = regexp.MustCompile(`\d+`)

// whatFailed counts the failures, and gives one of each of the commonest kinds.
// Those that differ only in numbers, such as ports, are of one kind.
func (t tally) whatFailed() string {
	if len(t.failures) == 0 {
		return ""
	}
	kind := func(text string) string { return numbers.ReplaceAllString(text, "") }
	counts := map[string]int{}
	var examples []string
	for _, err := range t.failures {
		its := kind(err.Error())
		if counts[its]++; counts[its] == 1 {
			examples = append(examples, err.Error())
		}
	}
	slices.SortStableFunc(examples, func(a, b string) int { return cmp.Compare(counts[kind(b)], counts[kind(a)]) })
	examples = examples[:min(len(examples), 3)]
	if len(examples) > 1 {
		for i, example := range examples {
			examples[i] = fmt.Sprintf("%d × %s", counts[kind(example)], example)
		}
	}
	return fmt.Sprintf("%d of %d requests failed: %s", len(t.failures), t.sent, strings.Join(examples, "; "))
}
